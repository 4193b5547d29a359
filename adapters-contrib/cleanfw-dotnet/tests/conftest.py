import os
import shutil

import pytest

from cleanfw.testing import Home
from cleanfw_dotnet import builds, nuget

PROJECT = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net{}</TargetFramework>
<OutputType>{}</OutputType></PropertyGroup><ItemGroup>{}</ItemGroup></Project>"""
ITEMS = (
    '<PackageReference Include="My.Lib" Version="1.0.0"/><None Update="a.db" CopyToOutputDirectory="Always"/>'
)
FEEDS = '<configuration><packageSources><clear/><add key="f" value="feed"/></packageSources></configuration>'


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """A program, built with a package from a local feed. Each test leaves it in working order."""
    if not (dotnet := shutil.which("dotnet")):
        (pytest.fail if os.environ.get("CLEANFW_REQUIRE_TOOLS") else pytest.skip)("needs dotnet")
    home = Home(tmp_path_factory.mktemp("home"), adapters={"dotnet": builds, "nuget": nuget}, installed=False)
    home.environ |= {
        "DOTNET_ROOT": os.path.dirname(os.path.realpath(dotnet)),
        "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
        "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
        "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
        "MSBUILDDISABLENODEREUSE": "1",
        "UseSharedCompilation": "false",
    }
    framework = home.run("dotnet", "--version").strip().rpartition(".")[0]
    home.write("nuget.config", FEEDS)
    (home / "feed").mkdir()
    home.write("lib/My.Lib.csproj", PROJECT.format(framework, "Library", ""))
    home.write("lib/L.cs", "public class L { public static int N = 7; }")
    home.write("app/app.csproj", PROJECT.format(framework, "Exe", ITEMS))
    home.write("app/Main.cs", "System.Console.Write(L.N);")
    home.write("app/a.db", "MZ")
    home.run("dotnet", "pack", "lib", "--output", "feed")
    home.run("dotnet", "build", "app", "-c", "Release")
    return home

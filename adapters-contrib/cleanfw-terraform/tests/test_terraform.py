import hashlib
import os
import platform
import random
import zipfile

import pytest

import cleanfw_terraform
from cleanfw.testing import Home, assert_conforms

PROGRAM = "terraform-provider-dummy_v1.0.0"
MAIN = 'terraform {\n  required_providers {\n    dummy = { source = "example.test/me/dummy" }\n  }\n}\n'
EDITS = {
    "edited": lambda path: path.write_bytes(path.read_bytes()[:-1] + b"!"),
    "added": lambda path: path.with_name("mine.txt").write_text("only copy"),
    "deleted": lambda path: path.with_name("LICENSE").unlink(),
}


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home", adapters={"terraform": cleanfw_terraform}, installed=["git"])


@pytest.fixture
def provider(home, needs):
    """Installed by OpenTofu from a mirror, and too large for a scan to hash."""
    needs("tofu")
    machine = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
    packed = home.write(f"mirror/example.test/me/dummy/terraform-provider-dummy_1.0.0_linux_{machine}.zip")
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(PROGRAM, random.Random(0).randbytes(9 << 20))
        archive.writestr("LICENSE", "free")
    home.write(
        ".tofurc", f'provider_installation {{\n  filesystem_mirror {{ path = "{home / "mirror"}" }}\n}}\n'
    )
    home.environ["TF_CLI_CONFIG_FILE"] = str(home / ".tofurc")
    home.write("infra/main.tf", MAIN)
    home.write("infra/.gitignore", ".terraform\n")
    home.run("tofu", "init", cwd="infra")
    folder = next(home.path.glob(f"infra/.terraform/providers/**/{PROGRAM}")).parent
    home.commit("infra")
    home.assert_verdict(folder, "manual-only", because="did not come from a registry")
    lockfile, signed = home / "infra/.terraform.lock.hcl", hashlib.sha256(packed.read_bytes()).hexdigest()
    lockfile.write_text(lockfile.read_text().replace("  ]", f'    "zh:{signed}",\n  ]'))
    return folder


def test_a_provider_goes_and_comes_back_while_the_workspace_stays(home, provider):
    home.run("tofu", "workspace", "new", "staging", cwd="infra")
    restore = home.assert_verdict(provider, "recommended").restore
    home.clean()
    assert not provider.exists()
    home.run("sh", "-c", restore, cwd="infra")
    assert os.access(provider / PROGRAM, os.R_OK)
    assert home.run("tofu", "workspace", "show", cwd="infra") == "staging\n"


@pytest.mark.parametrize("edit", EDITS)
def test_a_changed_provider_stays(home, provider, edit):
    EDITS[edit](provider / PROGRAM)
    assert [outcome.reason for outcome in home.clean().outcomes if "differs" in outcome.reason]
    assert (provider / PROGRAM).exists()


def test_a_version_that_is_not_locked_stays(home, provider):
    old = home.write(provider.parents[1] / "0.9.0" / provider.name / PROGRAM)
    home.assert_verdict(old, "manual-only", because="no hash for this version")


def test_it_conforms_on_its_sample(home):
    assert_conforms(home, "terraform")
    home.assert_verdict(next(home.path.glob(f"infra/**/{PROGRAM}")), "recommended")

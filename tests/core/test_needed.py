"""What runs, starts or links to a project holds its items back. The adapters here are stand-ins."""

import subprocess
import sys
from contextlib import contextmanager
from datetime import timedelta

import pytest

from cleanfw import Adapter, Category, Claim, Disposable, Keep, Launch, Proof, Status
from cleanfw.testing import Home
from support.plugins import adapter, proven
from support.projects import age, bytecode
from support.tools import needs


class Trees:
    """Proves each folder named `deps` beside a `deps.lock`."""

    def __init__(self):
        self.inspected, self.launches = [], []

    def cleanfw_adapter(self):
        return Adapter(api_version=1, summary="trees", markers=("deps.lock",))

    def cleanfw_inspect(self, root, host):
        self.inspected.append(root)
        if host.is_dir(tree := root.with_name("deps")):
            yield Claim(tree, "a tree", category=Category.DEPENDENCIES, identity="deps", project=root.parent)
            yield Disposable(tree, "as locked", proof=Proof.PRODUCER_METADATA)

    def cleanfw_screen(self, paths):
        return self.launches


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home", adapters={"trees": Trees()}, installed=["git", "bytecode"])


def project(home, name):
    home.write(f"{name}/deps.lock")
    home.write(f"{name}/main.js")
    return home.write(f"{name}/deps/a/index.js").parents[1]


def link(home, path, target):
    (home / path).parent.mkdir(parents=True, exist_ok=True)
    (home / path).symlink_to(home / target)


def recommended(report):
    return sorted(str(finding.path.parent.name) for finding in report.select())


@contextmanager
def running(*arguments, cwd="/", env=None, prelude="pass"):
    script = f"{prelude}; import sys; print(flush=True); sys.stdin.read()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, *arguments], cwd=cwd, env=env, **pipes) as child:
        assert child.stdout.readline()
        yield


@pytest.mark.parametrize(
    "argument", ["{home}/p/main.js", "p/main.js", "--script={home}/p/main.js", "/x:{home}/p/main.js"]
)
def test_running_a_file_of_a_project_needs_its_trees(home, argument):
    tree = project(home, "p")
    with running(argument.format(home=home.path), cwd=home.path):
        finding = home.assert_verdict(tree, "manual-only", because="runs main.js")
    assert finding.next_step == "stop what is using it"
    home.assert_verdict(tree, "recommended")


def test_naming_a_projects_folder_needs_nothing(home):
    tree = project(home, "p")
    home.adapters["trees"].launches = [Launch(home / "p", "started by rc:1", by=home.write("rc"))]
    link(home, "current", "p")
    link(home, ".store/projects/" + "5f" * 16, "p")
    with running(home / "p"):
        home.assert_verdict(tree, "recommended")


@pytest.mark.parametrize("variable", ["VIRTUAL_ENV", "CONDA_PREFIX", "PATH"])
def test_a_variable_of_any_process_that_leads_into_an_item_holds_it(home, variable):
    tree = project(home, "p")
    with running(env={variable: f"/nowhere:{tree}"}):
        home.assert_verdict(tree, "manual-only", because=f"named in the {variable} of")
    home.assert_verdict(tree, "recommended")
    home.environ[variable] = f"{tree}:{home.environ['PATH']}"
    home.assert_verdict(tree, "manual-only", because=f"{variable} of this process")


def test_a_launcher_needs_the_trees_of_the_project_that_it_runs_unless_it_is_its_own_hook(home):
    tree, unit = project(home, "p"), home.write("unit")
    home.adapters["trees"].launches = [Launch(home / "p/main.js", "started by unit:3", by=unit)]
    assert home.assert_verdict(tree, "manual-only").reason == "started by unit:3"
    home.adapters["trees"].launches = [Launch(tree / "a/index.js", "a hook", by=unit, exempts=home / "p")]
    home.assert_verdict(tree, "recommended")


@pytest.mark.parametrize(
    ("path", "target", "because"),
    [
        ("bin/tool", "p/main.js", "runs its project"),
        ("global/deps/p", "p", "links to its project"),
        (".editor/plugins/p", "p", "links to its project"),
        ("q/helper", "p/deps/a/index.js", "points into it"),
    ],
)
def test_a_link_from_anywhere_in_the_home_holds_an_item_however_narrow_the_clean(home, path, target, because):
    tree = project(home, "p")
    home.environ["PATH"] += f":{home / 'bin'}"
    link(home, path, target)
    home.assert_verdict(tree, "manual-only", because=because)
    assert home.cleaner().scan(home / "p", search_home=True).select() == []
    cleaner = home.cleaner()
    report = cleaner.scan(home / "p")
    cleaner.apply(cleaner.plan(report), just_scanned=report)
    assert tree.exists()
    (home / path).unlink()
    home.clean("p")
    assert not tree.exists()


def test_a_tree_that_links_to_a_project_holds_its_trees_only_while_it_remains(home):
    library, application = project(home, "lib"), project(home, "z-app")
    link(home, "z-app/deps/lib", "lib")
    marker = home.write("z-app/.cleanfw-keep")
    assert recommended(home.scan()) == []
    home.assert_verdict(library, "manual-only", because="z-app/deps/lib links to its project")
    marker.unlink()
    run = home.clean()
    assert [(one.path, one.status) for one in run.outcomes] == [
        (application, Status.DELETED),
        (library, Status.DELETED),
    ]


def test_a_filter_that_leaves_the_linking_tree_leaves_the_library_too(home):
    project(home, "lib"), project(home, "app"), project(home, "idle")
    link(home, "app/deps/lib", "lib")
    age(home / "lib", 90), age(home / "idle", 90)
    assert recommended(home.scan()) == ["app", "idle", "lib"]
    assert [one.path for one in home.scan().select(older_than=timedelta(30))] == [home / "idle/deps"]


def test_the_library_stays_if_the_linking_tree_changed_after_the_plan(home):
    library, application = project(home, "lib"), project(home, "app")
    link(home, "app/deps/lib", "lib")
    cleaner = home.cleaner()
    plan = cleaner.plan(cleaner.scan(home.path))
    home.write("app/deps/a/patch")
    reasons = {one.path: one.reason for one in cleaner.apply(plan).outcomes}
    assert "links to its project" in reasons[library]
    assert library.exists() and application.exists()


def test_trees_that_link_to_each_other_both_stay(home):
    project(home, "a"), project(home, "b"), project(home, "c")
    link(home, "a/deps/other", "b"), link(home, "b/deps/other", "a")
    assert recommended(home.scan()) == ["c"]


def test_bytecode_needs_no_search_of_the_home(home):
    project(home, "p")
    home.assert_verdict(bytecode(home, "pkg"), "recommended")
    assert home.adapters["trees"].inspected == []
    project(home, "q")
    home.explain("q/deps")
    assert home / "p/deps.lock" in home.adapters["trees"].inspected


def test_a_project_whose_own_file_was_edited_today_is_not_old(home):
    for name in ("idle", "busy"):
        project(home, name)
        home.write(f"{name}/.gitignore", "deps\n")
        home.write(f"{name}/src/deep/code.js")
        home.commit(name)
        age(home / name, 90)
    (home / "busy/src/deep/code.js").write_text("more")
    assert [one.path for one in home.scan().select(older_than=timedelta(30))] == [home / "idle/deps"]
    assert home.cleaner().scan(home / "busy/deps").select(older_than=timedelta(30)) == []


def test_a_linked_worktree_below_a_hidden_folder_is_an_ordinary_project(home):
    for name in ("p", ".tool/clone"):
        project(home, name)
        home.write(f"{name}/.gitignore", "deps\n")
        home.commit(name)
    for repository, worktree in (("p", ".agent/one"), (".tool/clone", ".agent/two")):
        home.run("git", "worktree", "add", "--quiet", home / worktree, cwd=repository)
        project(home, worktree)
    home.assert_verdict(".agent/one/deps", "recommended")
    home.assert_verdict(".agent/two/deps", "manual-only", because="installed software")
    home.config = home.cleaner().config.extend(project_roots=home / ".agent")
    home.assert_verdict(".agent/two/deps", "recommended")


def test_an_environment_that_is_kept_outside_its_project_rests_on_that_projects_lockfile(home):
    environment, lockfile = home.write(".manager/one/python").parent, home.write("p/lock")
    claim = Claim(environment, "kept here", category=Category.ENVIRONMENT, identity="one", project=home / "p")
    proof = Disposable(environment, "as locked", proof=Proof.PRODUCER_METADATA, lockfile=lockfile)
    home.adapters["manager"] = adapter(lambda: [claim, proof], root=".manager")
    home.assert_verdict(environment, "manual-only", because="Git does not track lock")
    home.commit("p")
    assert [one.status for one in home.clean(".manager").outcomes] == [Status.DELETED]


def test_the_home_is_walked_for_a_store_only_where_one_is_found(home):
    def inspect(root, host):
        if host.is_dir(entry := root.with_name("entry")):
            return [Keep(entry, f"{link} needs it") for link, _ in host.links_into(entry)] or proven(entry)
        return None

    home.adapters["store"] = adapter(inspect, description={"markers": ("info",), "searches_home": True})
    home.write("plain/info"), home.write("cache/info"), home.write("cache/entry/file")
    link(home, "environment/file", "cache/entry/file")
    assert home.scan("plain").entries == 1
    assert home.scan("cache").select() == []
    (home / "environment/file").unlink()
    assert [finding.path for finding in home.scan("cache").select()] == [home / "cache/entry"]


@pytest.mark.parametrize(
    "argument",
    [
        "sleep 9; {}/p/deps/a/index.js --now",
        "type=bind,src={}/p/deps,dst=/x",
        "-I{}/p/deps/a",
        "run ~/p/main.js",
    ],
)
def test_a_path_among_the_words_of_an_argument_holds_an_item(home, argument):
    tree = project(home, "p")
    with running(argument.format(home.path), env={"HOME": str(home.path)}):
        home.assert_verdict(tree, "manual-only", because="in use")
    with running(f"cd {home / 'p'} && sleep 9"):
        home.assert_verdict(tree, "recommended")


def test_the_script_of_the_shell_that_started_us_holds_nothing(home):
    cache = bytecode(home, "pkg")
    script = f"(sleep 1; true) & {sys.executable} -m cleanfw explain --json {cache}; wait"
    assert '"recommended"' in home.run("sh", "-c", script)


def test_a_daemon_that_left_its_project_still_runs_it(home):
    tree = project(home, "p")
    with running("main.js", cwd=home / "p", env={"PWD": str(home / "p")}, prelude="import os; os.chdir('/')"):
        home.assert_verdict(tree, "manual-only", because="runs main.js")


@pytest.mark.parametrize("script", ["p", "p/main"])
def test_a_script_that_is_named_by_its_folder_or_without_its_suffix_is_running(home, script):
    needs("node")
    tree = project(home, "p")
    home.write("p/package.json", '{"main": "main.js"}')
    home.write("p/main.js", "console.log(); process.stdin.resume()")
    with subprocess.Popen(["node", home / script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdout.readline()
        home.assert_verdict(tree, "manual-only", because="its project is in use")


def test_a_process_that_names_a_companion_holds_the_item(home):
    entry, companion = home.write("cache/entry/file").parent, home.write("cache/other/file").parent
    claim = Claim(entry, "an entry", category=Category.CACHE, identity="entry", companions=[companion])
    proof = Disposable(entry, "proven", proof=Proof.CACHE_FORMAT)
    home.adapters["cache"] = adapter(lambda: [claim, proof], root="cache")
    with running(env={"PATH": str(companion)}):
        home.assert_verdict(entry, "manual-only", because="named in the PATH")
    home.assert_verdict(entry, "recommended")


def test_a_narrow_clean_sees_a_linking_tree_of_another_kind(home):
    output = home.write("lib/out/addon.node").parent
    claim = Claim(output, "built", category=Category.BUILD, identity="out", project=home / "lib")
    proof = Disposable(output, "as built", proof=Proof.PRODUCER_METADATA)
    home.adapters["builds"] = adapter(lambda: [claim, proof], description={"markers": ("out",)})
    home.installed = ["git", "node-modules"]
    home.write("app/package.json", "{}"), home.write("app/node_modules/.package-lock.json", "{}")
    link(home, "app/node_modules/lib", "lib")
    assert home.scan().select() == []
    home.clean("lib")
    home.assert_verdict(output, "manual-only", because="links to its project")


def test_a_hidden_folder_that_is_a_link_still_holds_installed_software(home):
    tree = project(home, "dotfiles/vim/plugged/one")
    link(home, ".everything", ".")
    home.assert_verdict(tree, "recommended")
    for hidden in (".vim", ".config/nvim"):
        link(home, hidden, "dotfiles/vim")
        home.assert_verdict(tree, "manual-only", because="installed software")
        (home / hidden).unlink()


@pytest.mark.parametrize("by", ["unit", "link"])
def test_in_another_users_home_their_launchers_and_links_count(home, by):
    home.installed = ["launchers"]
    tree = project(home, "../other/p")
    home.write("../other/.config/cleanfw/config.toml", "")
    home.assert_verdict(tree, "recommended")
    if by == "unit":
        home.write("../other/.config/systemd/user/a.service", "[Service]\nExecStart=node %h/p/main.js")
    else:
        link(home, "../other/q/helper", "../other/p/deps/a")
    home.assert_verdict(tree, "manual-only", because="a.service:2" if by == "unit" else "points into it")

"""The way back: the manager's own command where it has a lockfile, and exact versions for all the rest."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from attrs import frozen

from cleanfw import Host, Receipt, Step
from cleanfw_adapters.python.venv.contents import TOX_INFO, is_seed
from cleanfw_adapters.python.venv.declarations import Options
from cleanfw_adapters.python.venv.demand import Demand
from cleanfw_adapters.python.venv.lockfiles import Choice, Lockfile
from cleanfw_adapters.python.venv.packages import Package, without_login
from cleanfw_adapters.python.venv.scaffold import Creation

_HIDE = 'import sys; print("*", file=open(sys.argv[1], "w"))'


@frozen
class WayBack:
    creation: Creation
    packages: list[Package]
    demand: Demand
    folder: str
    host: Host

    def receipt(self) -> Receipt | None:
        """None for the environments that tox makes for itself whenever it needs them."""
        chosen = [package for package in self.packages if not is_seed(package, self.creation)]
        path, own = self.creation.path, self.demand.own
        if self.host.is_file(f"{path}/{TOX_INFO}") and self._is_in_project(path):
            if os.path.basename(path).startswith("."):
                return None
            where = [] if Path(path).parent.name == ".tox" else ["--workdir", os.path.dirname(path)]
            steps = [Step(["tox", "run", *where, "-e", os.path.basename(path), "--notest"])]
            rest = [package for package in chosen if package.name not in own]
        elif lockfile := next(filter(self._installed_from, self.demand.lockfiles), None):
            choices, covered = self._choices(lockfile)
            steps = list(self._sync(lockfile, choices))
            rest = [self._as_locked(one, lockfile) for one in chosen if one.name not in covered]
        else:
            # Only the standard library is sure to seed the same versions again.
            needed = self.demand.needed_tools if self.creation.creator != "venv" else ()
            rest = [package for package in self.packages if package in chosen or package.name in needed]
            steps = list(self._create())
        names = tuple(sorted((package.name, package.version) for package in chosen))
        return Receipt(self.folder, (*steps, *self._install(rest)), packages=names, essential=bool(rest))

    @property
    def installer(self) -> str:
        """`uv` or `pip`: the one that installs what no manager brings back."""
        used = {package.installer for package in self.packages if not is_seed(package, self.creation)}
        return "uv" if "uv" in used or (self.creation.creator == "uv" and "pip" not in used) else "pip"

    def _installed_from(self, lockfile: Lockfile) -> bool:
        """Whether this lockfile's manager made the environment, and could again."""
        if lockfile.manager == "pipenv":
            is_its = self.host.is_file(f"{self.creation.path}/.project")
        else:
            is_its = any(package.installer == lockfile.manager for package in self.packages)
        base = self.demand.graph.reach(lockfile.base, self.demand.trusted)
        has_base = bool(base.found & self.demand.locked.keys()) or not base.found | base.missing
        return is_its and lockfile.is_usable and has_base

    def _choices(self, lockfile: Lockfile) -> tuple[list[Choice], set[str]]:
        """The extras and groups that were installed, and the packages that come back with them."""
        graph, trusted = self.demand.graph, self.demand.trusted
        base = graph.reach(lockfile.base, trusted)
        reaches = {choice: graph.reach(wanted, trusted) for choice, wanted in lockfile.choices.items()}
        chosen, covered = [], set(base.found)
        for choice, reach in sorted(
            reaches.items(), key=lambda one: (len(one[1].missing), -len(one[1].found))
        ):
            # A part that has gained packages since the install is still the part that was asked for.
            if (new := reach.found - covered) and len(new) >= len(reach.missing - base.missing):
                chosen.append(choice)
                covered |= new
        root = {self._root.name} if self._root and lockfile.manager != "pipenv" else set()
        return sorted(chosen), (covered & self.demand.locked.keys()) | root

    @property
    def _root(self) -> Package | None:
        return next((one for one in self.packages if one.source and one.source.place == self.folder), None)

    def _sync(self, lockfile: Lockfile, choices: list[Choice]) -> Iterator[Step]:
        path, root, creation = self.creation.path, self._root, self.creation
        extras, groups = ([name for kind, name in choices if kind == one] for one in ("extra", "group"))
        is_copied = root is not None and root.source is not None and not root.source.editable
        if lockfile.manager == "uv":
            if creation.creator != "uv" or creation.sees_system_packages or "seed" in creation.settings:
                yield from self._create()
            argv = [
                "uv",
                "sync",
                "--frozen",
                "--python",
                self._interpreter,
                *(f"--{kind}={name}" for kind, name in choices),
            ]
            argv += ["--no-default-groups"] * any(
                one[0] == "group" for one in lockfile.choices.keys() - choices
            )
            argv += ["--no-editable"] * is_copied
            argv += ["--no-install-project"] * (
                not root and any(one.place == self.folder for one in lockfile.packages)
            )
            yield Step(argv, env={} if self._place == ".venv" else {"UV_PROJECT_ENVIRONMENT": self._place})
        elif lockfile.manager == "poetry":
            argv = [
                "poetry",
                "install",
                f"--only={','.join(['main', *groups])}",
                *(f"--extras={one}" for one in extras),
            ]
            yield from self._create()
            # With the second variable Poetry finds no note of another environment to prefer.
            yield Step(
                argv + ["--no-root"] * (not root), env={"VIRTUAL_ENV": path, "POETRY_VIRTUALENVS_PATH": path}
            )
        elif lockfile.manager == "pdm":
            argv = ["pdm", "sync", *(f"--group={name}" for _, name in choices), *["--prod"] * (not groups)]
            argv += ["--no-self"] * (not root) + ["--no-editable"] * is_copied
            yield from self._create()
            yield Step(argv, env={"PDM_PYTHON": f"{path}/bin/python"})
        else:
            argv = ["pipenv", "sync", "--python", self._interpreter]
            argv += ["--site-packages"] * creation.sees_system_packages
            named = ["dev-packages" if name == "develop" else name for name in groups]
            argv += [f"--categories={' '.join(['packages', *named])}"] * bool(groups)
            elsewhere = {
                "WORKON_HOME": os.path.dirname(path),
                "PIPENV_CUSTOM_VENV_NAME": os.path.basename(path),
            }
            is_inside = self._place == ".venv"
            yield Step(
                argv, env={"PIPENV_VENV_IN_PROJECT": str(int(is_inside)), **({} if is_inside else elsewhere)}
            )

    def _as_locked(self, package: Package, lockfile: Lockfile) -> Package:
        """A package that is behind the lockfile comes back as today's says."""
        today = [one.version for one in lockfile.packages if one.name == package.name and not one.place]
        is_behind = package.name in self.demand.locked and len(today) == 1 and not lockfile.entry(package)
        return package._replace(version=today[0]) if is_behind and package.source is None else package

    def _create(self) -> Iterator[Step]:
        creation = self.creation
        options = ["--system-site-packages"] * creation.sees_system_packages
        if prompt := creation.settings.get("prompt", "").strip("'\""):
            options.append(f"--prompt={prompt}")
        if creation.creator == "uv":
            options += [
                f"--{name}" for name in ("seed", "relocatable") if creation.settings.get(name) == "true"
            ]
            yield Step(["uv", "venv", "--python", self._interpreter, *options, self._place])
            return
        options += ["--without-pip"] * (not self._has_pip)
        yield Step([self._interpreter, "-m", "venv", *options, self._place])
        # virtualenv's environments hide themselves from Git; the standard library's do so only since 3.13.
        if creation.creator == "virtualenv" and self._is_in_project(creation.path):
            yield Step([self._interpreter, "-c", _HIDE, f"{self._place}/.gitignore"])

    def _install(self, packages: list[Package]) -> Iterator[Step]:
        python = f"{self._place}/bin/python"
        if self.installer == "uv":
            install = ["uv", "pip", "install", "--python", python]
        else:
            install = (
                [python, "-m", "pip", "install"] if self._has_pip else ["pip", "--python", python, "install"]
            )
        batches: dict[Options, list[Package]] = defaultdict(list)
        for package in sorted(packages, key=lambda package: package.name):
            batches[self.demand.options(package)].append(package)
        for options, batch in batches.items():
            public = [(option, without_login(place)) for option, place in options if "${" not in place]
            if public != list(options):  # the login stays in the file that holds it
                yield Step([*install, "--no-deps", "-r", self.demand.declared[batch[0].name].file])
            pins = [word for package in batch for word in self._pin(package)]
            yield Step(
                [
                    *install,
                    "--no-deps",
                    *(f"{option}={place}" if place else option for option, place in public),
                    *pins,
                ]
            )

    def _pin(self, package: Package) -> list[str]:
        source = package.source
        if source is None:
            return [f"{package.name}=={package.version}"]
        if source.kind == "folder":
            return [*["-e"] * source.editable, self._relative(source.place, "./")]
        url = Path(source.place).as_uri() if source.place.startswith("/") else source.place
        if source.kind == "vcs":
            url = (
                f"{source.vcs}+{url if '://' in url else 'ssh://' + url.replace(':', '/', 1)}@{source.commit}"
            )
        return [
            f"{package.name} @ {url}" + f"#subdirectory={source.subdirectory}" * bool(source.subdirectory)
        ]

    @property
    def _interpreter(self) -> str:
        """The Python that it was made from or, if that is gone, the name of one like it."""
        settings, name = self.creation.settings, self.creation.python
        paths = (
            f"{settings['home']}/{name}",
            settings.get("base-executable", ""),
            settings.get("executable", ""),
        )
        return next((path for path in paths if os.path.isabs(path) and os.path.isfile(path)), name)

    @property
    def _has_pip(self) -> bool:
        """Whether the new environment gets pip. Debian's Python may lack the module that installs it."""
        if self.creation.creator == "uv":
            return "seed" in self.creation.settings
        library = Path(os.path.realpath(self._interpreter)).parent.parent / "lib" / self.creation.python
        can_seed = (library / "ensurepip/__init__.py").exists() or not (library / "os.py").exists()
        return can_seed and any(package.name == "pip" for package in self.packages)

    @property
    def _place(self) -> str:
        place = self._relative(self.creation.path, "")
        return f"./{place}" if place.startswith("-") else place

    def _relative(self, path: str, prefix: str) -> str:
        if path == self.folder:
            return "."
        return prefix + os.path.relpath(path, self.folder) if self._is_in_project(path) else path

    def _is_in_project(self, path: str) -> bool:
        return path.startswith(f"{self.folder}/")

"""Tracing a profile's programs and libraries back to their sources, through Cargo's `.d` files."""

import json
import os
import re
from typing import NamedTuple

from cleanfw import Host
from cleanfw.kit import read_rules, read_settings
from cleanfw_adapters.rust.manifests import MANIFEST, Package, Target, read_package
from cleanfw_adapters.rust.target_layout import Profile

_LIBRARIES = (".rlib", ".so", ".a")
_GENERATED = re.compile(r"/build/[\w-]+[-/][0-9a-f]{16}/out/").search
_NOT_RUN = (".dwp", ".pdb", ".rmeta")


class Product(NamedTuple):
    package: Package
    target: Target
    features: frozenset[str]
    rustflags: tuple[str, ...]


class _GoneError(Exception):
    """Says what a rebuild would lack."""


class Products:
    def __init__(self, profile: Profile, project: str | None, host: Host) -> None:
        self._profile, self._project, self._host = profile, project, host
        self._packages: dict[str, Package | None] = {}
        self.rebuildable: list[Product] = []
        self.last_copies: list[str] = []
        """A sentence for each product that building again would not bring back."""
        for name in (one for one in profile.products if not one.endswith(_NOT_RUN)):
            try:
                self.rebuildable += self._trace(name)
            except _GoneError as gone:
                if not name.endswith(".rlib"):  # only the compiler that wrote one can use it
                    self.last_copies.append(f"{name} may be the last copy: {gone}")

    def _trace(self, name: str) -> list[Product]:
        sources = self._sources(name)
        # A build script may ask to be run again when a file appears that was never there.
        has_script = any(source.endswith("/build.rs") for source in sources)
        for source in sources:
            if (source.endswith(".rs") or not has_script) and not os.path.exists(source):
                raise _GoneError(f"{os.path.basename(source)} is gone")
        if all("/registry/src/" in source or "/git/checkouts/" in source for source in sources):
            return []  # a dependency's, which comes back with whatever needs it
        for folder in dict.fromkeys(map(os.path.dirname, sources)):
            if (package := self._package_of(folder)) and (target := _target_in(package, name)):
                return [self._product(name, package, target)]
        raise _GoneError(f"no {MANIFEST} has that target")

    def _sources(self, name: str) -> list[str]:
        """By Cargo's list beside the product, or else by rustc's, whose paths start at the workspace."""
        stems = [f"{self._profile.path}/{name}", *self._originals(name)]
        for stem in (os.path.splitext(one)[0] for one in stems):
            folder, _, file = stem.rpartition("/")
            for listing in filter(
                self._host.is_file, (f"{stem}.d", f"{folder}/{file.removeprefix('lib')}.d")
            ):
                for output, sources in read_rules(listing, self._host).items():
                    return self._relocated(sources, os.path.dirname(output), folder)
        raise _GoneError("its sources are not listed")

    def _relocated(self, sources: list[str], built_in: str, found_in: str) -> list[str]:
        """Where the sources are now, if the project was moved or was built in a container."""
        old, new = built_in, found_in
        if os.path.isabs(old) and os.path.realpath(old) != new:
            if self._project is None or not old.endswith(below := new[len(self._project) :]):
                raise _GoneError("it was copied away from its project")
            old, new = old.removesuffix(below), self._project
            sources = [new + one[len(old) :] if one.startswith(f"{old}/") else one for one in sources]
        if self._project is None and not all(map(os.path.isabs, sources)):
            raise _GoneError("its project cannot be found")
        paths = (os.path.normpath(os.path.join(self._project or "/", one)) for one in sources)
        return [path for path in paths if "\0" not in path and not _GENERATED(path)]

    def _originals(self, name: str) -> list[str]:
        """The hashed files that the product may come from, the likeliest first."""
        ours = self._host.stat(f"{self._profile.path}/{name}")
        found = [
            (one, path) for path in self._profile.products[name] if ours and (one := self._host.stat(path))
        ]
        found.sort(key=lambda pair: (not ours or pair[0].st_ino != ours.st_ino, -pair[0].st_mtime_ns))
        return [path for _, path in found]

    def _package_of(self, folder: str) -> Package | None:
        if folder not in self._packages:
            if os.path.isfile(f"{folder}/{MANIFEST}"):
                self._packages[folder] = read_package(folder, self._host)
            else:
                above = os.path.dirname(folder)
                self._packages[folder] = None if above == folder else self._package_of(above)
        return self._packages[folder]

    def _product(self, name: str, package: Package, target: Target) -> Product:
        """With the features and flags of its fingerprint, or of its package's newest one."""
        hashes = [os.path.splitext(path)[0][-16:] for path in self._originals(name)[:1]]
        records = [
            (unit[-16:] in hashes, status.st_mtime_ns, path)
            for unit in self._profile.fingerprints
            if unit[:-17] == package.name
            and (
                status := self._host.stat(
                    path := f"{self._profile.path}/.fingerprint/{unit}/{'-'.join(target)}.json"
                )
            )
        ]
        record = read_settings(max(records)[2], "json", self._host) if records else {}
        try:
            features = frozenset(json.loads(record["features"])) & package.features
            return Product(package, target, features, tuple(map(str, record["rustflags"])))
        except (KeyError, TypeError, ValueError, RecursionError):
            return Product(package, target, package.default_features, ())


def _target_in(package: Package, product: str) -> Target | None:
    stem, suffix = os.path.splitext(os.path.basename(product))
    if suffix in _LIBRARIES:
        stem = stem.removeprefix("lib")
    kinds = (
        ("example",)
        if "/" in product
        else ("lib",)
        if suffix in _LIBRARIES
        else ("bin", "lib")
        if suffix
        else ("bin",)
    )
    fitting = (one for one in package.targets if one.name.replace("-", "_") == stem.replace("-", "_"))
    return min((one for one in fitting if one.kind in kinds), default=None)

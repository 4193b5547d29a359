"""The Cargo commands that bring a profile back: with its platform, packages, targets, features and place."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from cleanfw import Host, Receipt, Step
from cleanfw_adapters.rust.manifests import MANIFEST, workspace_of
from cleanfw_adapters.rust.products import Product

_MAX_CLIMB = 3  # <project>/target/rust-analyzer/<platform>
_PLATFORM = re.compile(
    r"(x86_64|i[3-6]86|aarch64|arm|thumb|wasm|riscv|mips|powerpc|s390x|sparc|loongarch|nvptx|bpf|avr|xtensa)"
    r"[\w.]*(-[\w.]+){1,3}"
).fullmatch


def project_around(target: Path, host: Host) -> str | None:
    above = (folder for folder in target.parents[:_MAX_CLIMB] if folder != host.home)
    return next((str(folder) for folder in above if os.path.isfile(folder / MANIFEST)), None)


def doc_receipt(pages: Path, project: str | None) -> Receipt | None:
    return Receipt(project, (Step(("cargo", "doc", *_place(pages, project))),)) if project else None


def build_receipt(
    profile: Path, products: Sequence[Product], project: str | None, host: Host
) -> Receipt | None:
    """The steps run in `project`. Without one, they name every folder in full."""
    name = profile.name
    common = (
        *{"debug": [], "release": ["--release"]}.get(name, ["--profile", name]),
        *_place(profile, project),
    )
    if not products:
        return Receipt(project, (Step(("cargo", "check", *common)),)) if project else None
    workspaces = {package: workspace_of(package, host) for package in {one.package for one in products}}
    builds: dict[tuple[str, tuple[str, ...]], list[Product]] = {}
    for product in products:
        builds.setdefault((workspaces[product.package], product.rustflags), []).append(product)
    steps = []
    for (workspace, flags), built in builds.items():
        elsewhere = ("--manifest-path", f"{workspace}/{MANIFEST}") * (workspace != project)
        # Another workspace would not build into this project's `target` by itself.
        place = ("--target-dir", "target") * bool(elsewhere and "--target-dir" not in common)
        argv = ("cargo", "build", *common, *elsewhere, *place, *_selection(built, workspace))
        steps.append(Step(argv, env=_environment(flags)))
    return Receipt(project or min(builds)[0], tuple(steps))


def _place(output: Path, project: str | None) -> Iterator[str]:
    folder = output.parent
    if _PLATFORM(folder.name):
        yield from ("--target", folder.name)
        folder = folder.parent
    if project is None or folder != Path(project, "target"):
        yield from ("--target-dir", str(folder.relative_to(project) if project else folder))


def _selection(products: Sequence[Product], workspace: str) -> Iterator[str]:
    features = {product.package: product.features for product in products}
    packages = sorted(features, key=lambda package: package.name)
    is_alone = [package.folder for package in packages] == [workspace]
    if not is_alone:
        yield from (word for package in packages for word in ("-p", package.name))
    built = {product.target for product in products}
    usual = {target for package in packages for target in package.targets if target.kind == "bin"}
    if {target for target in built if target.kind != "lib"} != usual:
        yield from {"--lib" for target in built if target.kind == "lib"}
        yield from (word for kind, name in sorted(built) if kind != "lib" for word in (f"--{kind}", name))
    has_defaults = all("default" in features[one] or not one.default_features for one in packages)
    if not has_defaults:
        yield "--no-default-features"
    if extra := [
        name if is_alone else f"{package.name}/{name}"
        for package in packages
        for name in sorted(
            features[package] - package.default_features if has_defaults else features[package]
        )
    ]:
        yield from ("--features", ",".join(extra))


def _environment(rustflags: tuple[str, ...]) -> dict[str, str]:
    if any(" " in flag for flag in rustflags):
        return {"CARGO_ENCODED_RUSTFLAGS": "\x1f".join(rustflags)}
    return {"RUSTFLAGS": " ".join(rustflags)} if rustflags else {}

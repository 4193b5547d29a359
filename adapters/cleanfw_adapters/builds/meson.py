"""Meson's build folders. Only compiled files that Ninja's log lists go."""

from pathlib import Path

from cleanfw import Adapter, Category, Claim, Fact, Gap, Host, IncompleteError, Lock, Proof, Receipt, Step
from cleanfw_adapters.builds.compiled import Build, compiled_output, is_rebuildable, unusual_targets
from cleanfw_adapters.builds.graphs import built_by_ninja, read_ninja

_OWN = (
    r"meson-[a-z]+|build\.ninja~?|\.ninja_\w+|compile_commands\.json|CACHEDIR\.TAG|\.(git|hg)ignore"
    r"|.*\.p(/.*)?|.*\.so(\.\d+)?"
)


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="What Meson compiled",
        markers=("meson-info",),
        nested=False,
        proofs=(Proof.PRODUCER_METADATA,),
    )


def cleanfw_inspect(root: Path, host: Host) -> list[Fact]:
    tree = str(root.parent)
    if not (host.is_file(root / "meson-info.json") and host.is_file(f"{tree}/.ninja_log")):
        return []
    try:
        folders = host.read_json(root / "meson-info.json").get("directories")
        source, place = (
            str(folders.get(key)) if isinstance(folders, dict) else "" for key in ("source", "build")
        )
        if not is_rebuildable(tree, place, f"{source}/meson.build"):
            return []
        build = Build(
            built_by_ninja(tree, host), read_ninja(tree, "build.ninja", host), f"{tree}/build.ninja"
        )
        extra = unusual_targets(tree, build.compiled, build.graph)
        claim = Claim(
            tree,
            "a Meson build folder",
            category=Category.BUILD,
            identity=root.parent.name,
            project=Path(source).resolve(),
            receipt=Receipt(source, (Step(("ninja", "-C", tree, *["all"] * bool(extra), *extra)),)),
            locks=(Lock(f"{tree}/meson-private/meson.lock"),),
        )
        return list(compiled_output(claim, build, host, own=_OWN))
    except IncompleteError as error:
        return [Gap(root, str(error))]

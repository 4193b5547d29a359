"""torch hub's weights and repositories. It keeps no origin, and people add files, so all are for review."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cleanfw import Adapter, Category, Claim, Fact, Host, Recovery, Unproven
from cleanfw.kit import Expand, env, every, xdg

_HUBS = every(env("TORCH_HOME", Expand.TILDE), xdg("cache", "torch")) / "hub"


def cleanfw_adapter() -> Adapter:
    return Adapter(api_version=1, summary="torch hub's downloads, for review", variables=_HUBS.variables)


def cleanfw_roots(host: Host) -> list[Path]:
    return _HUBS(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    weights = host.entries(root / "checkpoints") if host.is_dir(root / "checkpoints") else []
    items = [entry for entry in weights if entry.is_file(follow_symlinks=False)]
    items += [
        entry for entry in host.entries(root) if host.is_dir(entry) and host.stat(Path(entry, "hubconf.py"))
    ]
    for item in items:
        yield Claim(
            item.path,
            "a file of torch hub",
            category=Category.MODEL,
            identity=item.name,
            name=item.name,
            restore="torch downloads it again, if that is where it came from",
            recovery=Recovery.DOWNLOAD,
        )
        yield Unproven(item.path, "torch hub does not record where it came from")


def cleanfw_sample(home: Any) -> None:
    home.write(".cache/torch/hub/checkpoints/resnet18-f37072fd.pth")
    home.write(".cache/torch/hub/pytorch_vision_main/hubconf.py")

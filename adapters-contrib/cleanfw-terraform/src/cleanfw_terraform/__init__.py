"""The providers that Terraform and OpenTofu installed in a project, by the hashes in its lockfile."""

import base64
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from cleanfw import (
    Adapter,
    Category,
    Claim,
    Content,
    Disposable,
    Fact,
    Gap,
    Host,
    IncompleteError,
    Lock,
    Proof,
    Receipt,
    Recovery,
    Step,
    Unproven,
)
from cleanfw.kit import digest_of, worth_hashing

if TYPE_CHECKING:
    from cleanfw.testing import Home

_LOCKFILE = ".terraform.lock.hcl"
_PROVIDER = re.compile(r'^provider "([^"]+)" \{\s*version\s*= "([^"]+)"([^}]*)\}', re.MULTILINE)
_DEPTH = 5  # host/namespace/type/version/platform


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Terraform's and OpenTofu's providers that match their lockfile",
        markers=(".terraform",),
        nested=False,
        proofs=(Proof.CACHE_FORMAT,),
    )


def cleanfw_inspect(root: Path, host: Host) -> list[Fact]:
    try:
        return list(_providers(root, host))
    except IncompleteError as error:
        return [Gap(root, str(error))]


def _providers(root: Path, host: Host) -> Iterator[Fact]:
    top, lockfile = f"{root}/providers", root.with_name(_LOCKFILE)
    if not (host.is_dir(root) and host.is_file(lockfile)):
        return
    text = host.read_text(lockfile)
    locked = {f"{address}/{version}": hashes for address, version, hashes in _PROVIDER.findall(text)}
    tool = "tofu" if '"tofu init"' in text else "terraform"
    # Without its backend, `init` needs no credentials and leaves the backend's settings as they are.
    init = Step((tool, "init", "-backend=false", "-input=false", "-lockfile=readonly"))
    for folder in (path for path in host.folders(top) if path.count("/", len(top)) == _DEPTH):
        name = folder[len(top) + 1 :]
        yield Claim(
            folder,
            "a provider that init installed",
            category=Category.DEPENDENCIES,
            identity=name,
            project=root.parent,
            receipt=Receipt(root.parent, (init,)),
            recovery=Recovery.DOWNLOAD,
            locks=(Lock(f"{folder}.lock", "fcntl"),),
        )
        try:
            obstacle = _obstacle(folder, locked.get(os.path.dirname(name), ""), host)
        except IncompleteError as error:
            obstacle = Unproven(folder, str(error))
        evidence = "a provider whose hash the lockfile has"
        yield obstacle or Disposable(folder, evidence, proof=Proof.CACHE_FORMAT, lockfile=lockfile)


def _obstacle(folder: str, hashes: str, host: Host) -> Unproven | None:
    if '"h1:' not in hashes:
        return Unproven(folder, "the lockfile has no hash for this version")
    files = [f"{path}/{name}" for path, found in host.folders(folder).items() for name in found.files]
    if len(worth_hashing(files, host)) == len(files) and f'"{_h1(folder, files, host)}"' not in hashes:
        return Unproven(folder, "differs from the hashes in the lockfile", content=Content.CHANGED)
    if '"zh:' not in hashes:  # only a registry gives these
        return Unproven(folder, "did not come from a registry, so it may be the only copy")
    return None


def _h1(folder: str, files: list[str], host: Host) -> str:
    """The hash of a sorted list of the files' hashes and names."""
    lines = (
        f"{digest_of(path, host)}  {path[len(folder) + 1 :]}\n" for path in sorted(files, key=os.fsencode)
    )
    return "h1:" + base64.b64encode(hashlib.sha256(os.fsencode("".join(lines))).digest()).decode()


def cleanfw_sample(home: "Home") -> None:
    home.write(
        "infra/.terraform/providers/example.test/me/dummy/1.0.0/linux_amd64/terraform-provider-dummy_v1.0.0",
        "hi\n",
    )
    hashes = '["h1:SxT346ohnw0qltaRXsD/naGHNfMA+rWdTWgUsF7+pVI=", "zh:00"]'
    home.write(
        f"infra/{_LOCKFILE}",
        f'provider "example.test/me/dummy" {{\n  version = "1.0.0"\n  hashes = {hashes}\n}}\n',
    )
    home.write("infra/.gitignore", ".terraform\n")
    home.commit("infra")

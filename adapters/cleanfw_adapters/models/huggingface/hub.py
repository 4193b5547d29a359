"""A hub cache: one item a model or data set, with the shared files that only it uses."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from cleanfw import (
    Category,
    Claim,
    Content,
    Contradiction,
    Disposable,
    Fact,
    Gap,
    Host,
    IncompleteError,
    Lock,
    Namespace,
    Proof,
    Receipt,
    Recovery,
    Step,
    Unproven,
)
from cleanfw.kit import Differences, compare, digest_of
from cleanfw_adapters.models._allowance import TOO_MUCH, Allowance
from cleanfw_adapters.models.huggingface.repository import Repository

_FOLDER = re.compile(r"(model|dataset|space|kernel)s--(\w[\w.-]*)")
_SHARED_FILE = re.compile(r"([0-9a-f]{2})/\1[0-9a-f]{62}")
_MAX_RESTORED_FILES = 1000
_MAX_SHOWN_COMMAND = 400


def inspect_hub(hub: Path, host: Host, *, is_default: bool) -> Iterator[Fact]:
    repositories, is_whole = [], True
    for entry in host.entries(hub):
        if not _FOLDER.fullmatch(entry.name):
            continue
        try:
            if not entry.is_dir(follow_symlinks=False):
                is_whole = False  # moved to another disk, perhaps with its links into the shared store
            elif host.is_dir(f"{entry.path}/blobs") or host.is_dir(f"{entry.path}/snapshots"):
                repositories.append(Repository(entry.path, host))
        except IncompleteError as error:
            is_whole = False
            yield Gap(entry.path, str(error))
    if repositories:
        yield Namespace(hub / ".locks", "Hugging Face's locks")

    users = defaultdict(list)
    for repository in repositories:
        for file in repository.shared:
            users[file].append(_name(repository))
    stored = _shared_store(hub, host)
    if stored:
        yield Namespace(hub / "blobs", "Hugging Face's shared files")
    for file in stored if is_whole else ():
        yield from _shared_file(file, users[file], host)

    allowance = Allowance()
    for repository in repositories:
        own = [file for file in repository.shared if is_whole and file in stored and len(users[file]) == 1]
        yield from _partial_downloads(repository)
        yield _claim(repository, sorted(own), host, is_default)
        yield _evidence(repository, own, allowance, host)


def _name(repository: Repository) -> str:
    kind, name = _kind_and_id(repository)
    return name if kind == "model" else f"{name} ({kind})"


def _kind_and_id(repository: Repository) -> tuple[str, str]:
    kind, _, name = os.path.basename(repository.path).partition("s--")
    return kind, name.replace("--", "/")


def _shared_store(hub: Path, host: Host) -> set[str]:
    store = f"{hub}/blobs"
    if host.head(f"{store}/.huggingface-shared-blobs", 8) != b"1\n":
        return set()
    return {
        path
        for top, folder in host.folders(store).items()
        for name in folder.files
        if name not in folder.irregular
        and _SHARED_FILE.fullmatch((path := f"{top}/{name}")[len(store) + 1 :])
    }


def _shared_file(file: str, users: list[str], host: Host) -> Iterator[Fact]:
    if len(users) == 1:
        return
    yield Claim(
        file,
        "a file in Hugging Face's shared store",
        category=Category.MODEL if users else Category.CACHE,
        identity=os.path.basename(file),
        name=f"shared by {', '.join(users)}" if users else "a file of a removed model",
        restore="it is downloaded again",
        recovery=Recovery.DOWNLOAD,
        companions=filter(host.is_file, [f"{file}.refs"]),
        locks=(Lock(f"{file}.lock"),),
    )
    if users:
        yield Contradiction(file, f"{len(users)} models share it; remove those first")
    else:
        yield Disposable(file, "no model links to it", proof=Proof.CACHE_FORMAT, content=Content.UNVERIFIED)


def _download_lock(repository: Repository, digest: str) -> Lock:
    hub, folder = os.path.split(repository.path)
    return Lock(f"{hub}/.locks/{folder}/{digest}.lock")


def _partial_downloads(repository: Repository) -> Iterator[Fact]:
    for file, digest in repository.partial.items():
        yield Claim(
            file,
            "an unfinished download from Hugging Face",
            category=Category.CACHE,
            identity=digest,
            name=f"unfinished download of {_name(repository)}",
            restore="the download starts again",
            recovery=Recovery.DOWNLOAD,
            locks=(_download_lock(repository, digest),),
        )
        yield Disposable(file, "an unfinished download", proof=Proof.CACHE_FORMAT, content=Content.UNVERIFIED)


def _claim(repository: Repository, shared: list[str], host: Host, is_default: bool) -> Claim:
    receipt = _receipt(repository, is_default)
    if receipt is None:
        restore = "it is downloaded again when a program asks for it"
    else:
        restore = "" if len(receipt.shell) <= _MAX_SHOWN_COMMAND else "cleanfw restore downloads it again"
    locks = [_download_lock(repository, digest) for digest in sorted(repository.partial.values())]
    return Claim(
        repository.path,
        f"{_name(repository)} from Hugging Face",
        category=Category.MODEL,
        identity=os.path.basename(repository.path),
        name=_name(repository),
        restore=restore,
        receipt=receipt,
        recovery=Recovery.DOWNLOAD,
        companions=[*shared, *filter(host.is_file, (f"{file}.refs" for file in shared))],
        locks=(*locks, *(Lock(f"{file}.lock") for file in shared)),
        encloses=bool(repository.partial),
    )


def _receipt(repository: Repository, is_default: bool) -> Receipt | None:
    """The files are named, since a repository often holds the same weights in several formats."""
    if not 0 < sum(map(len, repository.snapshots.values())) <= _MAX_RESTORED_FILES:
        return None
    hub, (kind, name) = os.path.dirname(repository.path), _kind_and_id(repository)
    options = ["--repo-type", kind] * (kind != "model") + ["--cache-dir", hub] * (not is_default)
    steps = [
        Step(
            [
                "hf",
                "download",
                *options,
                f"--revision={repository.refs.get(commit, commit)}",
                "--",
                name,
                *files,
            ]
        )
        for commit, files in sorted((commit, sorted(files)) for commit, files in repository.snapshots.items())
    ]
    return Receipt(hub, tuple(steps))


def _evidence(repository: Repository, shared: list[str], allowance: Allowance, host: Host) -> Fact:
    path = repository.path
    size = repository.size + sum(status.st_size for file in shared if (status := host.stat(file)))
    if not (allowance if host.removing(path) else Allowance()).take(size):
        return Unproven(path, TOO_MUCH)
    try:
        differences = compare(path, repository.manifest, host, installed=0)
        # Shared files are read-only, so a scan takes them on trust.
        edited = [
            file
            for file in shared
            if host.removing(path) and digest_of(file, host) != repository.shared[file]
        ]
    except IncompleteError as error:
        return Unproven(path, str(error))
    differences |= Differences(edited=frozenset(f"blobs/{repository.shared[file]}" for file in edited))
    if obstacle := differences.renamed(repository.shown).obstacle(path):
        return obstacle
    if repository.partial:
        return Unproven(path, "a download into it is unfinished", content=Content.VERIFIED)
    return Disposable(path, "each file is named by its hash", proof=Proof.CACHE_FORMAT)

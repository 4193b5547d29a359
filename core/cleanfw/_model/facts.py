"""What adapters can state. Facts describe; only the merge decides."""

import os
import shlex
from collections.abc import Iterable, Mapping
from typing import ClassVar, Literal

from attrs import field, frozen

from cleanfw._model.vocabulary import Category, Confidence, Content, Hazard, Proof, Provenance, Recovery

StrPath = str | os.PathLike[str]


def _path(path: StrPath) -> str:
    return os.fspath(path)


def _optional_path(path: StrPath | None) -> str | None:
    return None if path is None else os.fspath(path)


def _paths(paths: Iterable[StrPath]) -> tuple[str, ...]:
    if isinstance(paths, str):
        raise TypeError(f"expected several values, not the single string {paths!r}")
    return tuple([os.fspath(path) for path in paths])


def _sorted_paths(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(paths))


def _hazards(hazards: Iterable[Hazard]) -> frozenset[Hazard]:
    return frozenset(map(Hazard, hazards))


def _pairs(env: Mapping[str, str] | Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    return tuple(sorted(dict(env).items()))


@frozen
class Command:
    """A manager command as data. It runs from an empty directory, with no shell and no input."""

    argv: tuple[str, ...] = field(converter=_paths)
    hazards: frozenset[Hazard] = field(default=frozenset(), converter=_hazards, kw_only=True)
    env: tuple[tuple[str, str], ...] = field(default=(), converter=_pairs, kw_only=True)
    """Added to a minimal environment: `PATH`, `HOME`, `LC_ALL=C` and the XDG folders."""
    timeout: float = field(default=10.0, kw_only=True)
    privileged: bool = field(default=False, kw_only=True)
    """Under `sudo`, stay root rather than run as the user."""


@frozen
class Lock:
    """A producer's lock file, held during removal if it exists. It is never created or waited for."""

    path: str = field(converter=_path)
    kind: Literal["flock", "fcntl"] = "flock"


@frozen
class Step:
    """One command of the way back. It runs as the user, in their environment, with no shell."""

    argv: tuple[str, ...] = field(converter=_paths)
    env: tuple[tuple[str, str], ...] = field(default=(), converter=_pairs, kw_only=True)
    """Added to the user's environment. It is stored and shown, so it must hold no secret."""


@frozen
class Receipt:
    """How to rebuild an item as it is. The history keeps it, and `cleanfw restore` replays it."""

    folder: str = field(converter=_path)
    """Where the steps run."""
    steps: tuple[Step, ...]
    packages: tuple[tuple[str, str], ...] = field(default=(), kw_only=True)
    """Each installed package's name and version, to tell whether the same came back."""
    essential: bool = field(default=False, kw_only=True)
    """Nothing else holds this knowledge, so the item waits until the receipt is on disk."""

    @property
    def shell(self) -> str:
        """The steps as one line for a shell that stands in `folder`."""
        return " && ".join(
            " ".join([*(f"{name}={shlex.quote(value)}" for name, value in step.env), shlex.join(step.argv)])
            for step in self.steps
        )


@frozen
class IndexRows:
    """The rows of a cache's SQLite index whose `column` is one of `keys`."""

    database: str = field(converter=_path)
    table: str
    column: str
    keys: tuple[str, ...]


# Facts cross from worker processes by the thousand, and records without slots unpickle fastest.
@frozen(slots=False)
class Fact:
    """The base of all facts: an absolute path, and a sentence for the user."""

    _offers: ClassVar[bool] = False
    """It can make an item removable. Any other fact can only restrict."""
    _reaches: ClassVar[bool] = False
    """It also bears on what lies above and below its path."""

    path: str = field(converter=_path)
    detail: str
    provenance: Provenance = field(default=Provenance.DOCUMENTED_FORMAT, kw_only=True)
    confidence: Confidence = field(default=Confidence.DOCUMENTED, kw_only=True)


@frozen(slots=False, kw_only=True)
class Namespace(Fact):
    """A controlled namespace: whatever its owner does not claim inside it is blocked."""

    _reaches: ClassVar[bool] = True

    linkable: bool = False
    """Environments can link into this store, so one inbound link holds all of it back."""
    excludes: tuple[str, ...] = field(default=(), converter=_paths)


@frozen(slots=False, kw_only=True)
class Claim(Fact):
    """This adapter's producer owns the item at `path`. Alone, that makes it manual-only."""

    _offers: ClassVar[bool] = True

    category: Category
    identity: str
    """What the producer itself calls the item. It must be the same again at removal."""
    name: str = ""
    """What to call it in a list, where its path says little."""
    project: str | None = field(default=None, converter=_optional_path)
    """The folder of the project that it serves. Whatever runs a file there needs this item."""
    restore: str = ""
    """The command, or a few words, that brings it back. By default, the receipt's steps."""
    receipt: Receipt | None = None
    recovery: Recovery = Recovery.REBUILD
    companions: tuple[str, ...] = field(default=(), converter=_paths)
    """Other paths that go with the item, or stay with it."""
    locks: tuple[Lock, ...] = ()
    needs: tuple[str, ...] = field(default=(), converter=_paths)
    """Cache entries that this item is compared with. They stay for as long as it does."""
    last_used: float | None = None
    """A Unix time that replaces the newest mtime, such as a deletion date."""
    owns_contents: bool = False
    """Repositories and namespaces inside the item are plain content that its owner put there."""
    divisible: bool = False
    """If it cannot be recommended whole, the items that are claimed inside it are offered instead."""
    encloses: bool = False
    """The items inside it remain findings of their own."""


@frozen(slots=False, kw_only=True)
class Disposable(Fact):
    """The producer's evidence that the item which this adapter claims at `path` can go."""

    _offers: ClassVar[bool] = True

    proof: Proof
    content: Content = Content.VERIFIED
    lockfile: str | None = field(default=None, converter=_optional_path)
    """The evidence holds only if Git tracks this lockfile or manifest."""
    spare: tuple[str, ...] = field(default=(), converter=_paths)
    """Paths inside the item that the evidence does not cover. Each stays, as a finding of its own."""
    leave: tuple[str, ...] = field(default=(), converter=_paths)
    """The producer's own paths inside the item that stay: its locks and markers, and entries still in use."""
    forget: IndexRows | None = None
    """Deleted before any file, so that no index names an entry that went."""
    owns_all: str = ""
    """Why whatever lies in the item is the producer's, if no file in it is checked."""
    serves_trees: bool = False
    """Other claims may name its entries in `needs`, so the whole home is searched for them."""
    command: Command | None = None
    """Remove by this command, whose whole effect lies inside the item, and not directly."""

    @property
    def stays(self) -> tuple[str, ...]:
        return self.spare + self.leave


@frozen(slots=False, kw_only=True)
class Unproven(Fact):
    """What stands in the way of recommending the item at exactly `path`."""

    content: Content = Content.UNVERIFIED
    """`changed` for an edit or a foreign file; `verified` if all was compared and the obstacle is another."""
    needs_network: bool = False
    """Asking a registry could lift it."""


@frozen(slots=False, kw_only=True)
class Candidate(Fact):
    """Something worth a look that nobody is known to own."""

    _offers: ClassVar[bool] = True

    category: Category = Category.UNCERTAIN_PURPOSE
    provenance: Provenance = Provenance.PATH_HEURISTIC
    confidence: Confidence = Confidence.HEURISTIC


@frozen(slots=False)
class Keep(Fact):
    """A reason to keep: what lies at, below or around `path` is at most manual-only."""

    _reaches: ClassVar[bool] = True


@frozen(slots=False, kw_only=True)
class Launch(Fact):
    """Something starts or loads `path`. What holds it is needed, and so is what its project installed."""

    by: str = field(converter=_path)
    """The file that says so. It does not hold back the item that it lies in."""
    exempts: str | None = field(default=None, converter=_optional_path)
    """A project whose own items it does not hold back, as with that project's Git hooks."""
    provenance: Provenance = Provenance.FILESYSTEM_METADATA
    confidence: Confidence = Confidence.OBSERVED


@frozen(slots=False, kw_only=True)
class Contradiction(Fact):
    """Evidence against removal: what lies at, below or around `path` is blocked."""

    _reaches: ClassVar[bool] = True

    confidence: Confidence = Confidence.CONTRADICTED


@frozen(slots=False, kw_only=True)
class Gap(Fact):
    """Something could not be established, so nothing at, below or around `path` is recommended."""

    _reaches: ClassVar[bool] = True

    unavailable: bool = False
    """The owner is known but cannot be asked, as opposed to an answer that was incomplete."""
    confidence: Confidence = Confidence.UNKNOWN


@frozen(slots=False, kw_only=True)
class Note(Fact):
    """Supporting evidence about the item at `path`. It changes no verdict."""

    confidence: Confidence = Confidence.OBSERVED


@frozen(slots=False, kw_only=True)
class WorkTree(Fact):
    """The established state of the Git work tree at `path`. Names are relative to it."""

    _offers: ClassVar[bool] = True
    _reaches: ClassVar[bool] = True

    tracked: tuple[str, ...] = field(converter=_sorted_paths, repr=False, hash=False)
    untracked: tuple[str, ...] = field(converter=_sorted_paths, repr=False, hash=False)
    """Files that are neither tracked nor ignored."""
    submodules: tuple[str, ...] = ()
    last_used: float = 0.0
    finished: bool = False
    """It is a linked worktree that holds nothing which its repository lacks, so it may be picked whole."""
    provenance: Provenance = Provenance.VCS_METADATA
    confidence: Confidence = Confidence.AUTHORITATIVE


@frozen(slots=False, kw_only=True)
class PackageSet(Fact):
    """Installed packages that `command` would remove. `path` is the manager's record of them.

    An `Unproven` at that path says why the command cannot run now.
    """

    _offers: ClassVar[bool] = True

    names: tuple[str, ...]
    bytes: int
    command: Command
    restore: str = ""
    provenance: Provenance = Provenance.MANAGER_QUERY
    confidence: Confidence = Confidence.AUTHORITATIVE


@frozen(slots=False, kw_only=True)
class Managed(Fact):
    """An item with no file of its own, such as an image, which `command` removes by its exact id.

    `path` is only its address: it lies below the manager's socket or record, where no file can.
    """

    _offers: ClassVar[bool] = True

    category: Category
    identity: str
    name: str
    bytes: int
    command: Command
    proof: Proof | None = None
    """Without one it is manual-only."""
    restore: str = ""
    recovery: Recovery = Recovery.REBUILD
    last_used: float | None = None
    provenance: Provenance = Provenance.MANAGER_QUERY
    confidence: Confidence = Confidence.AUTHORITATIVE

"""What an adapter says about itself before any scan."""

from typing import Protocol

from attrs import field, frozen

from cleanfw._model.vocabulary import Category, Hazard, Proof

API_VERSION = 1


@frozen
class NameRule:
    """Regular files whose names match one of `globs`, in any letter case, are listed for review."""

    globs: tuple[str, ...]
    category: Category
    detail: str
    folders: tuple[str, ...] = ()
    """Names of folders that programs expect to find. One that holds such files is never offered whole."""


@frozen(kw_only=True)
class Adapter:
    """The answer to `cleanfw_adapter`."""

    api_version: int
    summary: str
    markers: tuple[str, ...] = ()
    """File or directory names. `cleanfw_inspect` gets the path of each one that the walk meets."""
    nested: bool = True
    """Whether markers inside an item that is already claimed are inspected too."""
    finds: tuple[str, ...] = ()
    """File or directory names whose paths it wants from `host.found`, with no inspection of each."""
    searches_home: bool = False
    """Where it finds anything, the whole home is walked for its `host.found` and `host.links_into`."""
    name_rules: tuple[NameRule, ...] = ()
    proofs: tuple[Proof, ...] = ()
    """The kinds of disposal evidence that it gives."""
    commands: dict[str, tuple[Hazard, ...]] = field(factory=dict, hash=False)
    """Each command that it may run or ask for, in a few words, with its hazards."""
    requires: tuple[str, ...] = ()
    """Programs without which it can prove nothing; it is then listed as unavailable."""
    variables: tuple[str, ...] = ()
    """The environment variables that it reads, as names or globs. A schedule carries them."""


class AdapterObject(Protocol):
    """A module or an object with hooks. This one is required, and each of the others is optional."""

    def cleanfw_adapter(self) -> Adapter: ...

"""Everything that one operation takes from its caller and from the machine."""

from attrs import field, frozen

from cleanfw._config import Config
from cleanfw._system.clock import Clock
from cleanfw._system.mounts import Mounts
from cleanfw._system.network import Network
from cleanfw._system.programs import Programs
from cleanfw._system.user import User


@frozen
class Context:
    config: Config
    user: User
    clock: Clock
    programs: Programs
    workers: int = 1
    mounts: Mounts = field(factory=Mounts)
    network: Network | None = None
    """Set only if the caller allows it to be used."""
    cutoff: float | None = None
    """A Unix time. A cache's entries that were written after it stay."""

"""The closed sets of words that facts, findings and JSON share."""

from enum import StrEnum


class Verdict(StrEnum):
    RECOMMENDED = "recommended"
    MANUAL_ONLY = "manual-only"
    BLOCKED = "blocked"


class Ownership(StrEnum):
    AUTHORITATIVE = "authoritative"
    UNKNOWN = "unknown"
    INCOMPLETE = "incomplete"
    CONFLICTING = "conflicting"
    UNAVAILABLE = "unavailable"


class Content(StrEnum):
    """Whether any of the user's work is in an item. Of two answers, the later here wins."""

    VERIFIED = "verified"
    UNVERIFIED = "unverified"
    UNKNOWN = "unknown"
    CHANGED = "changed"


class Provenance(StrEnum):
    MANAGER_METADATA = "manager_metadata"
    MANAGER_QUERY = "manager_query"
    DOCUMENTED_FORMAT = "documented_format"
    VCS_METADATA = "vcs_metadata"
    OPERATOR_CONFIGURATION = "operator_configuration"
    PROCESS_OBSERVATION = "process_observation"
    FILESYSTEM_METADATA = "filesystem_metadata"
    PATH_HEURISTIC = "path_heuristic"
    NAME_HEURISTIC = "name_heuristic"


class Confidence(StrEnum):
    AUTHORITATIVE = "authoritative"
    DOCUMENTED = "documented"
    OBSERVED = "observed"
    HEURISTIC = "heuristic"
    UNKNOWN = "unknown"
    CONTRADICTED = "contradicted"


class Proof(StrEnum):
    """The kinds of disposal evidence. The last one never recommends."""

    MANAGER_EFFECT_SET = "manager_effect_set"
    PRODUCER_METADATA = "producer_metadata"
    CACHE_FORMAT = "cache_format"
    TRASH_METADATA = "trash_metadata"
    OPERATOR_CONFIGURATION = "operator_configuration"


class Category(StrEnum):
    """What an item is. Of two guesses about one path, the earlier here wins."""

    BUILD = "build"
    CACHE = "cache"
    DEPENDENCIES = "dependencies"
    ENVIRONMENT = "environment"
    PACKAGE = "package"
    MODEL = "model"
    IMAGE = "image"
    WORKTREE = "worktree"
    TRASH = "trash"
    ARCHIVE = "archive"
    INSTALLER = "installer"
    LOCK = "lock"
    LOG = "log"
    ROTATED_LOG = "rotated-log"
    TEMPORARY = "temporary"
    SOURCE = "source"
    DOCUMENT = "document"
    UNCERTAIN_PURPOSE = "uncertain-purpose"


class Recovery(StrEnum):
    """What it takes to get an item back."""

    REBUILD = "rebuild"
    DOWNLOAD = "download"
    NONE = "none"


class Hazard(StrEnum):
    """What running a command can do."""

    DESTRUCTIVE = "destructive"
    NETWORK = "network"
    BLOCKING_PROMPT = "blocking-prompt"

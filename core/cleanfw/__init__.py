"""cleanfw: a disk cleaner that recommends only what its producer proves disposable.

The names in `__all__`, `__version__`, `cleanfw.kit` and `cleanfw.testing` are the public API.
Everything else is private.
"""

# Names load on first use, so that `cleanfw --help` does not pay for the scanner.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from cleanfw._cleaner import Cleaner
    from cleanfw._config import Config
    from cleanfw._disk.folders import Folder
    from cleanfw._model.adapter import API_VERSION, Adapter, AdapterObject, NameRule
    from cleanfw._model.catalogues import is_source_name
    from cleanfw._model.errors import (
        CancelledError,
        CleanfwError,
        IncompleteError,
        InputError,
        RefusedError,
        UnavailableError,
    )
    from cleanfw._model.facts import (
        Candidate,
        Claim,
        Command,
        Contradiction,
        Disposable,
        Fact,
        Gap,
        IndexRows,
        Keep,
        Launch,
        Lock,
        Managed,
        Namespace,
        Note,
        PackageSet,
        Receipt,
        Step,
        Unproven,
        WorkTree,
    )
    from cleanfw._model.findings import Evidence, Finding
    from cleanfw._model.progress import Progress
    from cleanfw._model.text import printable
    from cleanfw._model.vocabulary import (
        Category,
        Confidence,
        Content,
        Hazard,
        Ownership,
        Proof,
        Provenance,
        Recovery,
        Verdict,
    )
    from cleanfw._plugins.hooks import hookimpl
    from cleanfw._plugins.host import Host, Output
    from cleanfw._plugins.registry import AdapterInfo
    from cleanfw._removal.outcomes import Outcome, Run, Status
    from cleanfw._removal.plan import Plan, PlanItem
    from cleanfw._scanning.report import Report
    from cleanfw._system.clock import Clock

__version__ = "0.2.0"

_MODULES = {
    "_cleaner": "Cleaner",
    "_config": "Config",
    "_disk.folders": "Folder",
    "_model.adapter": "API_VERSION Adapter AdapterObject NameRule",
    "_model.catalogues": "is_source_name",
    "_model.errors": "CancelledError CleanfwError IncompleteError InputError RefusedError UnavailableError",
    "_model.facts": "Candidate Claim Command Contradiction Disposable Fact Gap Keep Lock Namespace Note "
    "IndexRows Launch Managed Receipt Step PackageSet Unproven WorkTree",
    "_model.findings": "Evidence Finding",
    "_model.progress": "Progress",
    "_model.text": "printable",
    "_model.vocabulary": "Category Confidence Content Hazard Ownership Proof Provenance Recovery Verdict",
    "_plugins.hooks": "hookimpl",
    "_plugins.host": "Host Output",
    "_plugins.registry": "AdapterInfo",
    "_removal.outcomes": "Outcome Run Status",
    "_removal.plan": "Plan PlanItem",
    "_scanning.report": "Report",
    "_system.clock": "Clock",
}

__all__ = [
    "API_VERSION",
    "Adapter",
    "AdapterInfo",
    "AdapterObject",
    "CancelledError",
    "Candidate",
    "Category",
    "Claim",
    "Cleaner",
    "CleanfwError",
    "Clock",
    "Command",
    "Confidence",
    "Config",
    "Content",
    "Contradiction",
    "Disposable",
    "Evidence",
    "Fact",
    "Finding",
    "Folder",
    "Gap",
    "Hazard",
    "Host",
    "IncompleteError",
    "IndexRows",
    "InputError",
    "Keep",
    "Launch",
    "Lock",
    "Managed",
    "NameRule",
    "Namespace",
    "Note",
    "Outcome",
    "Output",
    "Ownership",
    "PackageSet",
    "Plan",
    "PlanItem",
    "Progress",
    "Proof",
    "Provenance",
    "Receipt",
    "Recovery",
    "RefusedError",
    "Report",
    "Run",
    "Status",
    "Step",
    "UnavailableError",
    "Unproven",
    "Verdict",
    "WorkTree",
    "hookimpl",
    "is_source_name",
    "printable",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for module, names in _MODULES.items():
            if name in names.split():
                value = globals()[name] = getattr(import_module(f"cleanfw.{module}"), name)
                return value
        raise AttributeError(f"module 'cleanfw' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__all__)

"""What the user asked to look at. `scan`, `clean`, `plan` and `review` all take the same."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from pathlib import Path

from attrs import frozen

from cleanfw._cleaner import Cleaner
from cleanfw._model.findings import Finding
from cleanfw._model.progress import Cancel, OnProgress
from cleanfw._model.units import format_duration
from cleanfw._model.vocabulary import Verdict
from cleanfw._scanning.report import Report
from cleanfw._views.layout import quoted


@frozen(kw_only=True)
class Query:
    paths: Sequence[str] | None = None
    """None stands for the home and every adapter's roots."""
    older_than: timedelta | None = None
    only: Sequence[str] = ()
    skip: Sequence[str] = ()
    exclude: Sequence[str] = ()
    """They take effect through the cleaner's settings, and are here to be repeated in next steps."""
    allow_network: bool = False

    @property
    def is_filtered(self) -> bool:
        return bool(self.older_than is not None or self.only or self.skip)

    def scan(
        self,
        cleaner: Cleaner,
        *,
        search_home: bool,
        progress: OnProgress | None = None,
        cancel: Cancel | None = None,
    ) -> Report:
        return cleaner.scan(
            self.paths,
            older_than=self.older_than,
            search_home=search_home,
            allow_network=self.allow_network,
            progress=progress,
            cancel=cancel,
        )

    def select(self, report: Report, verdicts: Collection[Verdict] = tuple(Verdict)) -> list[Finding]:
        return report.select(verdicts=verdicts, older_than=self.older_than, only=self.only, skip=self.skip)

    def command(self, start: str, report: Report, home: Path) -> str:
        """The command line that asks the same of another command."""
        words = ["cleanfw", start, *["--allow-network"] * self.allow_network]
        words += [] if self.older_than is None else ["--older-than", format_duration(self.older_than)]
        for flag, names in (("--only", self.only), ("--skip", self.skip)):
            words += [flag, ",".join(names)] if names else []
        words += [f"--exclude {quoted(path, home)}" for path in self.exclude]
        words += [quoted(path, home) for path in (report.paths if self.paths else ())]
        return " ".join(words)

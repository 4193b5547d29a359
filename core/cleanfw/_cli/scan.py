"""`scan` and `explain`: the commands that only look."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import click

from cleanfw._cleaner import Cleaner
from cleanfw._cli import options, terminal
from cleanfw._model.findings import Finding
from cleanfw._model.text import counted
from cleanfw._model.units import format_duration, format_size
from cleanfw._model.vocabulary import Category, Verdict
from cleanfw._scanning.report import SCHEMA, Report
from cleanfw._views.layout import bold, dim, quoted, wrapped
from cleanfw._views.report_view import ReportView

_TO_REVIEW = 4
_SHARED = " (shared files counted once)"


@click.command()
@options.paths_argument
@options.filter_options
@click.option("-a", "--all", "everything", is_flag=True, help="List every finding, not just one screen.")
@options.exclude_option
@options.network_option
@options.json_option
def scan(
    paths: Sequence[str],
    older_than: timedelta | None,
    only: Sequence[str],
    skip: Sequence[str],
    everything: bool,
    exclude: Sequence[str],
    allow_network: bool,
    as_json: bool,
) -> None:
    """Report what is safe to remove, and what is worth a look. Changes nothing.

    Without a PATH it scans your home and the package managers' caches.
    """
    cleaner = options.open_loaded_cleaner(exclude)
    with terminal.progress_line() as progress:
        report = cleaner.scan(
            paths or None, older_than=older_than, allow_network=allow_network, progress=progress
        )
    findings = report.select(verdicts=tuple(Verdict), older_than=older_than, only=only or (), skip=skip or ())
    terminal.warn(report.warnings)
    if as_json:
        terminal.say_json(report.to_json(findings))
        return
    scope = "".join(f" {quoted(path, cleaner.home)}" for path in (report.paths if paths else ()))
    filters = f" --older-than {format_duration(older_than)}" if older_than else ""
    filters += "".join(
        f" --{flag} {','.join(names)}" for flag, names in (("only", only), ("skip", skip)) if names
    )
    terminal.say(_report(report, findings, cleaner.home, everything) + _next_steps(findings, scope, filters))


def _report(report: Report, findings: list[Finding], home: Path, everything: bool) -> list[str]:
    columns = terminal.width()
    view, totals = ReportView(home, columns), report.totals(findings)
    recommended, manual, blocked = (
        [one for one in findings if one.verdict is verdict] for verdict in Verdict
    )

    def heading(title: str, members: list[Finding]) -> str:
        total = totals[members[0].verdict]
        text = f"{title}: {format_size(total)} in {counted(len(members), 'item')}"
        # Recommended items never nest, so only hard links can make their sizes add up to more.
        is_shared = members is recommended and sum(one.bytes for one in members) > total * 1.05
        return bold(text) + dim(_SHARED) * (is_shared and len(text + _SHARED) <= columns)

    lines = [bold("Nothing is recommended.")]
    if recommended:
        lines = [heading("Recommended", recommended)]
        rows = list(map(view.single, recommended)) if everything else view.grouped(recommended)
        fixed = (
            12
            + min(len(manual), _TO_REVIEW)
            + (columns < 72)
            + len(report.warnings)
            + bool(report.blind_spot)
        )
        lines += view.detailed(rows, None if everything else max((terminal.height() - fixed + 2) // 2, 2))
    if manual:
        lines += ["", heading("To review", manual)]
        rows = list(map(view.single, manual if everything else manual[:_TO_REVIEW]))
        lines += view.detailed(rows) if everything else view.brief(rows)
    if blocked and everything:
        lines += ["", heading("Blocked", blocked)]
        lines += view.detailed(list(map(view.single, blocked)))
    summary = f"Scanned {format_size(report.scanned_bytes)}"
    summary += f"; {format_size(totals[Verdict.BLOCKED])} is blocked" if totals[Verdict.BLOCKED] else ""
    summary += (
        f"; clean would free {format_size(report.reclaimable_bytes(recommended))}" if recommended else ""
    )
    lines += ["", *wrapped(summary + ".", columns)]
    if report.blind_spot:
        lines += map(dim, wrapped(f"Note: {report.blind_spot}.", columns))
    return lines


def _next_steps(findings: list[Finding], scope: str, filters: str) -> list[str]:
    verdicts = {finding.verdict for finding in findings}
    steps = [f"cleanfw clean{filters}{scope}"] if Verdict.RECOMMENDED in verdicts else []
    steps += [f"cleanfw review{scope}"] if Verdict.MANUAL_ONLY in verdicts else []
    return [f"{label} {bold(step)}" for label, step in zip(("Next:", "  or:"), steps, strict=False)]


@click.command()
@click.argument("path", type=options.ANY_PATH)
@options.exclude_option
@options.network_option
@options.json_option
def explain(path: str, exclude: Sequence[str], allow_network: bool, as_json: bool) -> None:
    """Show the verdict on PATH and the evidence for it.

    For a path inside a finding, that finding is shown.
    """
    cleaner = options.open_loaded_cleaner(exclude)
    with terminal.progress_line() as progress:
        finding = cleaner.explain(path, allow_network=allow_network, progress=progress)
    if as_json:
        terminal.say_json({"schema": SCHEMA, **finding.to_json()})
        return
    lines = ReportView(cleaner.home, terminal.width()).finding(finding)
    if step := _way_to_remove(finding, cleaner):
        lines += ["", step]
    terminal.say(lines)


def _way_to_remove(finding: Finding, cleaner: Cleaner) -> str:
    home = cleaner.home
    if finding.verdict is Verdict.BLOCKED or finding.kept:
        return ""
    if finding.packages:
        return f"To remove them: cleanfw remove --packages {finding.adapter}"
    if finding.verdict is Verdict.RECOMMENDED:
        # A store is recommended only by a scan that takes in the home too.
        roots = cleaner.roots(finding.adapter) if finding.category is Category.CACHE else []
        if any(map(finding.path.is_relative_to, roots)):
            return f"To delete it: cleanfw clean --only {finding.adapter}"
        return f"To delete it: cleanfw clean {quoted(finding.path, home)}"
    if finding.category is Category.TRASH:
        return f"To delete it anyway: cleanfw remove --permanent {quoted(finding.path, home)}"
    return f"To trash it anyway: cleanfw remove {quoted(finding.path, home)}"

"""`scan` and `explain`: the commands that only look."""

from collections.abc import Sequence

import click

from cleanfw._cleaner import Cleaner
from cleanfw._cli import options, terminal
from cleanfw._model.findings import Finding
from cleanfw._model.vocabulary import Category, Ownership, Verdict
from cleanfw._scanning.report import SCHEMA
from cleanfw._views.finding_view import details
from cleanfw._views.layout import quoted
from cleanfw._views.query import Query
from cleanfw._views.report_view import ReportView
from cleanfw._views.summary import Summary

_MIXED = (Category.SOURCE, Category.DOCUMENT, Category.UNCERTAIN_PURPOSE, Category.WORKTREE)


@click.command()
@options.query_options
@click.option("-a", "--all", "everything", is_flag=True, help="List every finding, not just one screen.")
@options.json_option
def scan(query: Query, everything: bool, as_json: bool) -> None:
    """Report what is safe to remove, and what is worth a look. Changes nothing.

    Without a PATH it scans your home and the package managers' caches.
    """
    cleaner = options.open_loaded_cleaner(query.exclude)
    with terminal.progress_line(online=query.allow_network) as progress:
        report = query.scan(cleaner, search_home=False, progress=progress)
    findings = query.select(report)
    terminal.warn(warning for warning in report.warnings if as_json or warning != report.halted)
    if as_json:
        terminal.say_json(report.to_json(findings))
        return
    view = ReportView(Summary(report, findings), query, cleaner.home, terminal.width(), everything=everything)
    terminal.say(view.report(terminal.height() - 1))


@click.command()
@click.argument("path", type=options.ANY_PATH)
@click.option("-v", "--verbose", is_flag=True, help="Also show where each piece of evidence comes from.")
@options.exclude_option
@options.network_option
@options.json_option
def explain(path: str, verbose: bool, exclude: Sequence[str], allow_network: bool, as_json: bool) -> None:
    """Show the verdict on PATH and the evidence for it.

    For a path inside a finding, that finding is shown. For a project, so are the findings inside it.
    """
    cleaner = options.open_loaded_cleaner(exclude)
    with terminal.progress_line(online=allow_network) as progress:
        finding = cleaner.explain(path, allow_network=allow_network, progress=progress)
    if as_json:
        terminal.say_json({"schema": SCHEMA, **finding.to_json()})
        return
    query = Query(paths=[str(finding.path)], exclude=exclude, allow_network=allow_network)
    lines = details(finding, cleaner.home, terminal.width(), verbose=verbose)
    if step := _way_to_remove(finding, cleaner, " --allow-network" * allow_network):
        lines += ["", step]
    terminal.say(lines + _inside(finding, query, cleaner))


def _inside(finding: Finding, query: Query, cleaner: Cleaner) -> list[str]:
    """The report on a folder that is not one producer's item."""
    is_mixed = finding.category in _MIXED or finding.ownership is not Ownership.AUTHORITATIVE
    if not is_mixed or finding.path.is_symlink() or not finding.path.is_dir():
        return []
    with terminal.progress_line(online=query.allow_network) as progress:
        report = query.scan(cleaner, search_home=True, progress=progress)
    if not (inside := [one for one in report.findings if one.path != finding.path]):
        return []
    view = ReportView(Summary(report, inside), query, cleaner.home, terminal.width(), everything=False)
    return ["", "Inside it", *view.report(terminal.height())]


def _way_to_remove(finding: Finding, cleaner: Cleaner, flags: str) -> str:
    path = quoted(finding.path, cleaner.home)
    if finding.verdict is Verdict.BLOCKED or finding.kept:
        return ""
    if finding.packages:
        return f"To remove them: cleanfw remove --packages {finding.adapter}"
    if finding.verdict is Verdict.RECOMMENDED:
        if finding.managed:
            return f"To delete it: cleanfw remove --permanent{flags} {path}"
        return f"To delete it: cleanfw clean{flags} {path}"
    if finding.category is Category.TRASH or finding.managed:
        return f"To delete it anyway: cleanfw remove --permanent {path}"
    return f"To trash it anyway: cleanfw remove {path}"

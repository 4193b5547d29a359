"""`review`: the full-screen list."""

import os
import sys

import click

from cleanfw._cli import options, terminal
from cleanfw._cli.run_plan import reread_settings
from cleanfw._model.errors import CancelledError, InputError
from cleanfw._views import run_view
from cleanfw._views.query import Query


@click.command()
@options.query_options
def review(query: Query) -> int:
    """Look through the findings, and choose what goes. Press ? there for the keys.

    What is recommended is deleted; anything else that you pick goes to the trash, unless you press D.
    It asks first.
    """
    has_screen = all(map(terminal.is_terminal, (sys.stdin, sys.stdout, sys.stderr)))
    if not has_screen or os.environ.get("TERM") == "dumb":
        raise InputError("review needs a terminal; without one, use: cleanfw scan --all, then cleanfw remove")
    cleaner = options.open_loaded_cleaner(query.exclude)
    # Before the screen starts its threads, since a process that has any does not fork workers.
    with terminal.progress_line(online=query.allow_network) as progress:
        report = query.scan(cleaner, search_home=True, progress=progress)
    from cleanfw._review.app import INTERRUPTED, Review
    from cleanfw._review.removal_wording import tally

    app = Review(cleaner, query, report, refresh=reread_settings)
    app.run()
    # The screen is gone by now, so what was done is said again where it stays.
    for run in app.runs:
        terminal.warn(run.warnings)
        if run is app.runs[-1] or not run.ok:
            terminal.say(run_view.result(run, cleaner.home, terminal.width()))
        else:
            terminal.say(tally(run))
    if app.return_code == INTERRUPTED:
        raise CancelledError
    return app.return_code or int(not all(run.ok for run in app.runs))

"""Driving the review with Textual's pilot, and reading what is on the screen."""

import asyncio
import html
import re
import time

from cleanfw._review.app import Review
from cleanfw._views.query import Query


class Visitor:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.press = app, pilot, pilot.press

    @property
    def text(self):
        """What a person would see."""
        lines = {}
        for y, piece in re.findall(r'<text[^>]* y="([\d.]+)"[^>]*>([^<]*)', self.app.export_screenshot()):
            lines[y] = lines.get(y, "") + html.unescape(piece).replace("\xa0", " ").strip("\n")
        return "\n".join(lines.values())

    async def until(self, condition):
        deadline = time.monotonic() + 120  # only a failing test waits this long
        while not condition():
            assert time.monotonic() < deadline, self.text
            await self.pilot.pause(0.05)

    async def sees(self, *texts):
        await self.until(lambda: all(map(self.text.__contains__, texts)))

    async def scanned(self):
        await self.until(lambda: self.app.browser.inventory and self.app.browser.scanning is None)
        await self.pilot.pause()

    async def find(self, words):
        await self.press("escape", "slash", *words, "enter")

    def order(self, *names):
        """Those of `names` that are in the list, from the top."""
        rows = self.text.partition("──")[0]
        return sorted((name for name in names if name in rows), key=rows.index)


def visit(home, script, *, size=(80, 24), cleaner=None, paths=(".",), **filters):
    """Open the review on `paths` in the throwaway home, run `script(visitor)`, and return the app."""
    cleaner, query = cleaner or home.cleaner(), Query(paths=[str(home / path) for path in paths], **filters)
    app = Review(cleaner, query, query.scan(cleaner, search_home=True))

    async def run():
        async with app.run_test(size=size) as pilot:
            visitor = Visitor(app, pilot)
            await visitor.scanned()
            await script(visitor)

    asyncio.run(run())
    return app

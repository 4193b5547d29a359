"""Calling the library without holding up the screen."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

T = TypeVar("T")


class Background:
    """Daemon threads, unlike an executor's, cannot keep the program from quitting."""

    def __init__(self) -> None:
        self._threads: list[Thread] = []

    async def call(self, work: Callable[[], T]) -> T:
        future: Future[T] = Future()

        def run() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except BaseException as error:
                    future.set_exception(error)

        self._threads = [*filter(Thread.is_alive, self._threads), Thread(target=run, daemon=True)]
        self._threads[-1].start()
        return await asyncio.wrap_future(future)

    def wait(self, seconds: float) -> None:
        """Give cancelled work a moment to end the programs that it started."""
        deadline = time.monotonic() + seconds
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

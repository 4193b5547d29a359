"""Doing jobs side by side: in forked workers if the caller allows, else in this process."""

import gc
import os
import pickle
import select
import signal
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, BinaryIO, NamedTuple, NoReturn

from cleanfw._system.programs import Programs

_TICK = 0.1  # the longest wait before the caller can report progress and be cancelled
_THREADS = 8


class Job(NamedTuple):
    kind: str
    adapter: str
    argument: Any
    timeout: float | None = None
    """Set for a job that runs an adapter's code, which may hang."""


class Lost(NamedTuple):
    """The result of a job that gave none."""

    cause: str
    timed_out: bool = False


_NO_MEMORY = Lost("it ran out of memory")


Done = tuple[Job, Any]
Perform = Callable[[Job], Any]


def open_pool(workers: int, perform: Perform, programs: Programs) -> "Pool":
    # A fork copies locks that other threads may hold.
    if workers > 1 and threading.active_count() == 1:
        return ProcessPool(perform, programs, workers)
    return Pool(perform, programs)


class Pool:
    """Runs our own jobs in the calling thread, and adapters in threads that can be abandoned."""

    def __init__(self, perform: Perform, programs: Programs) -> None:
        self._perform, self._programs = perform, programs
        self._adapter_jobs: deque[Job] = deque()
        self._own_jobs: deque[Job] = deque()
        self._threads: dict[object, tuple[Job, float]] = {}
        self._results: SimpleQueue[tuple[object, Any]] = SimpleQueue()
        self.outstanding = 0

    def submit(self, job: Job) -> None:
        self.outstanding += 1
        (self._own_jobs if job.timeout is None else self._adapter_jobs).append(job)

    def withdraw(self, adapter: str) -> list[Job]:
        """Take back an adapter's jobs that have not started."""
        withdrawn = [job for job in self._adapter_jobs if job.adapter == adapter]
        self._adapter_jobs = deque(job for job in self._adapter_jobs if job.adapter != adapter)
        self.outstanding -= len(withdrawn)
        return withdrawn

    def collect(self) -> list[Done]:
        """Work for a moment, and return whatever has finished."""
        done = self._step()
        self.outstanding -= len(done)
        if any(isinstance(result, Lost) and result == _NO_MEMORY for _, result in done):
            raise MemoryError
        return done

    def close(self) -> None:
        self._programs.stop_all()

    def use(self, workers: int) -> None:
        """Set how many workers may be forked from now on."""
        self._limit = workers

    def _step(self) -> list[Done]:
        while self._adapter_jobs and len(self._threads) < _THREADS:
            job, token = self._adapter_jobs.popleft(), object()
            self._threads[token] = job, _deadline(job)
            threading.Thread(target=self._in_thread, args=(token, job), daemon=True).start()
        done: list[Done] = []
        if self._own_jobs:
            job = self._own_jobs.pop()
            done.append((job, self._perform(job)))
        with suppress(Empty):
            while True:
                token, result = self._results.get(block=not done, timeout=_TICK)
                if token in self._threads:
                    done.append((self._threads.pop(token)[0], result))
        for token, (job, deadline) in list(self._threads.items()):
            if time.monotonic() > deadline:
                del self._threads[token]
                done.append((job, _late(job)))
        return done

    def _in_thread(self, token: object, job: Job) -> None:
        try:
            self._results.put((token, self._perform(job)))
        except MemoryError:
            self._results.put((token, _NO_MEMORY))
        except BaseException as error:
            self._results.put((token, Lost(f"it raised {type(error).__name__}")))


class _Worker(NamedTuple):
    pid: int
    jobs: BinaryIO
    results: BinaryIO


class ProcessPool(Pool):
    """Forks workers as they are needed. Pipes are all that they share, so Android can run it."""

    def __init__(self, perform: Perform, programs: Programs, limit: int) -> None:
        super().__init__(perform, programs)
        self._limit = limit
        self._workers: list[_Worker] = []
        self._busy: dict[_Worker, tuple[Job, float]] = {}

    def close(self) -> None:
        self._end(list(self._workers))
        super().close()

    def _step(self) -> list[Done]:
        self._dispatch()
        if not self._workers:  # the system refuses to fork
            return super()._step()
        poller = select.poll()
        for worker in self._busy:
            poller.register(worker.results, select.POLLIN)
        ready = {descriptor for descriptor, _ in poller.poll(_TICK * 1000)}
        done: list[Done] = []
        for worker, (job, deadline) in list(self._busy.items()):
            if worker.results.fileno() in ready:
                try:
                    done.append((job, pickle.load(worker.results)))
                    del self._busy[worker]
                except (EOFError, pickle.UnpicklingError):
                    self._end([worker])
                    done.append((job, Lost("its worker process died")))
            elif time.monotonic() > deadline:
                self._end([worker])
                done.append((job, _late(job)))
        if not any(isinstance(result, Lost) for _, result in done):
            self._dispatch()  # so that the workers go on while the caller digests these
        return done

    def _dispatch(self) -> None:
        while (self._adapter_jobs or self._own_jobs) and (worker := self._idle_worker()):
            job = self._adapter_jobs.popleft() if self._adapter_jobs else self._own_jobs.pop()
            self._busy[worker] = job, _deadline(job)
            with suppress(BrokenPipeError):  # it is found dead when its result is read
                pickle.dump(job, worker.jobs, pickle.HIGHEST_PROTOCOL)
                worker.jobs.flush()

    def _idle_worker(self) -> _Worker | None:
        idle = next((worker for worker in self._workers if worker not in self._busy), None)
        if idle is None and len(self._workers) < self._limit:
            try:
                return self._fork()
            except OSError:
                self._limit = len(self._workers)
        return idle

    def _fork(self) -> _Worker:
        (job_out, job_in), (result_out, result_in) = os.pipe(), os.pipe()
        # A signal must find the child with its own handlers, and the parent knowing of the child.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
        try:
            pid = os.fork()
            if pid == 0:
                self._serve(job_out, result_in, [job_in, result_out], mask)
            self._workers.append(_Worker(pid, open(job_in, "wb"), open(result_out, "rb")))  # noqa: SIM115
            return self._workers[-1]
        except OSError:
            os.close(job_in)
            os.close(result_out)
            raise
        finally:
            os.close(job_out)
            os.close(result_in)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _serve(self, jobs_from: int, results_to: int, parents: list[int], mask: Any) -> NoReturn:
        def leave(*_: object) -> None:
            # Never by an exception: a worker must not unwind into its parent's code.
            self._programs.stop_all(lambda: os._exit(0))

        try:
            gc.freeze()  # collecting the parent's objects would copy their pages
            signal.signal(signal.SIGINT, lambda *_: None)
            signal.signal(signal.SIGTERM, leave)
            signal.signal(signal.SIGHUP, leave)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            others = [pipe.fileno() for worker in self._workers for pipe in (worker.jobs, worker.results)]
            for descriptor in parents + others:
                os.close(descriptor)
            with suppress(OSError):
                os.dup2(2, 1)  # an adapter that prints must not spoil the report
            with open(jobs_from, "rb") as jobs, open(results_to, "wb") as results:
                while True:
                    try:
                        answer = pickle.dumps(self._perform(pickle.load(jobs)), pickle.HIGHEST_PROTOCOL)
                    except MemoryError:
                        answer = pickle.dumps(_NO_MEMORY)
                    results.write(answer)
                    results.flush()
        finally:
            os._exit(0)

    def _end(self, workers: list[_Worker]) -> None:
        """Ask the workers to stop, so that they end their own queries; then insist."""
        for worker in workers:
            self._workers.remove(worker)
            self._busy.pop(worker, None)
            with suppress(ProcessLookupError):
                os.kill(worker.pid, signal.SIGTERM)
            for pipe in (worker.jobs, worker.results):
                with suppress(OSError):
                    pipe.close()
        patience = time.monotonic() + 1
        for worker in workers:
            with suppress(ChildProcessError):
                # One stuck in the kernel, on a dead network mount say, is left to die when it can.
                while os.waitpid(worker.pid, os.WNOHANG)[0] == 0:
                    if time.monotonic() > patience:
                        os.kill(worker.pid, signal.SIGKILL)
                        if time.monotonic() > patience + 1:
                            break
                    time.sleep(0.001)


def _deadline(job: Job) -> float:
    return float("inf") if job.timeout is None else time.monotonic() + job.timeout


def _late(job: Job) -> Lost:
    return Lost(f"it gave no answer in {job.timeout:g} s", timed_out=True)

"""Run due jobs on this machine, in processes that stay for the next job with what they have loaded.

The command runs all its jobs so, and the rule `batch` those of some small movies. A job that fails,
or whose process dies, stops only those that wait for it.
"""

import heapq
import multiprocessing
import os
import signal
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from threading import Thread
from typing import Any

from celltrail.io.readers.remembered import remembering
from celltrail.project.graph import Graph, Job
from celltrail.project.jobs import say
from celltrail.project.perform import peak_megabytes, perform
from celltrail.project.process import set_up
from celltrail.project.progress import Progress
from celltrail.project.work import load_ahead

THREADS = {"preprocess": 4, "measure": 4, "ctc": 4}
"""The most that a job takes, of its movie's share of the cores. Short jobs may still run beside it."""
MOST_MEGABYTES = 550
"""A worker that has grown larger is replaced, since libraries keep what they once took."""
GPU_WORKERS = 3
"""So many keep a GPU busy. Each more would load torch, and take a gigabyte of the GPU's memory."""
# Elsewhere than on Linux, system libraries do not survive a fork.
FORKS = sys.platform == "linux"
CONTEXT: Any = multiprocessing.get_context("fork" if FORKS else "spawn")
STOPS = {signal.SIGINT, signal.SIGTERM}


def _follow_parent() -> None:
    wait([CONTEXT.parent_process().sentinel])
    os._exit(1)


@contextmanager
def _undisturbed() -> Iterator[None]:
    """Ctrl-C and its like wait. Within a fork or an import they would be lost, or pass for faults."""
    signal.pthread_sigmask(signal.SIG_BLOCK, STOPS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPS)


def _unwind(*_: object) -> None:
    sys.stderr = open(os.devnull, "w")  # noqa: SIM115 - what breaks from here on is no fault
    raise KeyboardInterrupt


def _has_gpu() -> bool:
    return "torch" in sys.modules and sys.modules["torch"].cuda.is_initialized()


def _serve(pipe: Connection) -> None:
    set_up()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it, and ends its workers
    signal.signal(signal.SIGTERM, _unwind)
    Thread(target=_follow_parent, daemon=True).start()
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPS)
        with remembering():
            while True:
                pipe.send((perform(*pipe.recv()), peak_megabytes(), _has_gpu()))
    finally:
        os._exit(0)  # unloading the libraries would take longer than most jobs


class _Worker:
    def __init__(self) -> None:
        self.pipe, theirs = CONTEXT.Pipe()
        self.process = CONTEXT.Process(target=_serve, args=(theirs,))
        sys.stdout.flush()
        self.process.start()
        theirs.close()
        self.stays = True

    def stop(self) -> None:
        """A job gets a moment to take its partial files away."""
        self.process.terminate()
        self.process.join(3)
        self.process.kill()


class _Queue:
    """Gives the jobs that wait for nothing, in the order in which they are due: movie after movie."""

    def __init__(self, due: dict[Job, list[Job]], for_gpu: set[Job]) -> None:
        self.waiting = {job: len(set(needs)) for job, needs in due.items()}
        self.rank, self.for_gpu = {job: i for i, job in enumerate(due)}, for_gpu
        self.ready: dict[bool, list[tuple[int, Job]]] = {False: [], True: []}  # for the GPU or not
        self.followers = defaultdict(list)
        for job, needs in due.items():
            for need in set(needs):
                self.followers[need].append(job)
            if not needs:
                self._offer(job)

    def _offer(self, job: Job) -> None:
        heapq.heappush(self.ready[job in self.for_gpu], (self.rank[job], job))

    def next(self, gpu_is_free: bool) -> Job | None:
        heaps = [heap for gpu, heap in self.ready.items() if heap and (gpu_is_free or not gpu)]
        return heapq.heappop(min(heaps))[1] if heaps else None

    def done(self, job: Job) -> None:
        for follower in self.followers[job]:
            self.waiting[follower] -= 1
            if not self.waiting[follower]:
                self._offer(follower)


def run(graph: Graph, due: dict[Job, list[Job]], cores: int) -> bool:
    """Whether all succeeded."""
    share = max(1, cores // max(1, len({job.folder for job in due} - {""})))
    due = graph.with_copies(due) if share > 1 else due
    movies, gpu_workers = graph.project.movies, GPU_WORKERS
    for_gpu = {job for job in due if job.name == "embed" and movies[job.folder].may_take_gpu}
    queue, progress = _Queue(due, for_gpu), Progress()
    progress.expect(names := Counter(job.name for job in due))
    idle: dict[bool, list[_Worker]] = {False: [], True: []}  # for the GPU or not
    busy: dict[Any, tuple[_Worker, Job, int]] = {}
    to_load = FORKS and "preprocess" in names

    def start(job: Job) -> None:
        task = graph.task(job)
        threads, held = min(THREADS.get(job.name, 1), share), 1
        if job.name == "train":
            threads = held = min(task["train"]["shards"], cores)
        with suppress(OSError):
            os.unlink(task["log"])
        with _undisturbed():
            pool = idle[job in for_gpu]
            worker = pool.pop() if pool else _Worker()
            busy[worker.pipe] = worker, job, held
        with suppress(OSError):  # if it has died, that is seen when its answer is read
            worker.pipe.send((task, threads))
        progress.begin(job.name, job.folder)

    def finish(pipe: Any) -> None:
        nonlocal gpu_workers
        worker, job, _ = busy.pop(pipe)
        try:
            succeeded, peak, has_gpu = pipe.recv()
            if job in for_gpu and has_gpu:
                worker.stays = True  # large from the start, and seconds to replace
            else:
                worker.stays &= peak < MOST_MEGABYTES
                if job in for_gpu and succeeded:
                    gpu_workers = cores  # there is a driver, but no GPU that torch can use
        except EOFError, OSError:
            succeeded = worker.stays = False
            say(
                f"{job.folder or 'all movies'}: {job.name} was ended from outside, perhaps for lack of memory."
            )
        if worker.stays:
            idle[job in for_gpu].append(worker)
        else:
            worker.stop()
        progress.end(job.name)
        if succeeded:
            queue.done(job)
        else:
            progress.failed[os.path.abspath(graph.log(job))] = job.name

    def fill() -> None:
        while sum(held for *_, held in busy.values()) < cores:
            on_gpu = sum(job in for_gpu for _, job, _ in busy.values())
            if not (job := queue.next(on_gpu < gpu_workers)):
                return
            start(job)

    try:
        while any(queue.ready.values()) or busy:
            fill()
            if to_load and len(busy) < cores:
                # Loaded once here while a core is free, for all workers from now on.
                with _undisturbed():
                    load_ahead(names)
                for worker, *_ in busy.values():
                    worker.stays = False
            to_load = False
            for pipe in wait(list(busy)):
                finish(pipe)
        return not progress.failed
    except KeyboardInterrupt:
        progress.failed.clear()
        raise
    finally:
        for worker in idle[False] + idle[True] + [worker for worker, *_ in busy.values()]:
            worker.stop()
        progress.close()

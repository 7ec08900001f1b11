"""Fits members side by side, on this machine's cores or on a Dask cluster. Where they run doesn't change them."""

import threading
import time
import timeit
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from multiprocessing.pool import ThreadPool
from pathlib import Path

import numpy as np

from ..bundle.scoring import Scorer
from ..cluster import connected_cluster, on_cluster
from ..data.resampling import ExtraRows
from ..data.stream import HardStream, Stream
from ..ensemble.prefilter import Prefilter, prefilter
from ..features.sets import find_features
from ..game.board import Boards, Flags
from ..models.base import Examples, Task
from ..progress import say
from .config import Member
from .search import search_parameters
from .trained import Trained

_TIMED_LEVELS = 1024
# Members import these when they need them, and two threads that do so at once can fail or deadlock.
_TREE_LIBRARIES = ("sklearn.ensemble", "imblearn.ensemble", "xgboost", "skl2onnx", "onnxmltools", "optuna")
_TORCH = threading.Lock()  # its seed and its thread count belong to the whole process


@dataclass(frozen=True)
class Course:
    """What all of a run's members learn from."""

    task: Task
    extra_rows: ExtraRows  # for those that oversample
    features: str
    trials: int
    stream: Stream  # for those that stream
    prefilter: Prefilter


@dataclass(frozen=True)
class Job:
    """One member to fit."""

    name: str
    member: Member
    is_network: bool
    threads: int
    checkpoint: Path | None
    minutes: float  # for each fit
    is_streamed: bool


def fit_member(job: Job, course: Course) -> Trained:
    """Search if asked to, then fit, score and export."""
    say(f"Training {job.name}...")
    task = replace(course.task, threads=job.threads, minutes=job.minutes)
    if job.is_streamed:
        stream = course.stream
        if job.member.stream == "hard":
            stream = HardStream(stream.generator, stream.seed, stream.held_out, partial(_passes, course.prefilter))
        task = replace(task, stream=stream, table_of=partial(find_features(course.features).table, threads=1))
    if job.member.oversample:
        task = replace(task, train=with_extra_rows(task.train, course.extra_rows, job.member.build().counts_copies))
    with _TORCH if job.is_network else nullcontext():
        chosen, trials = search_parameters(job.member, task, course.trials)
        model = job.member.build(**chosen)
        started = time.perf_counter()
        insights = model.fit(replace(task, checkpoint=job.checkpoint))
        fit_seconds = time.perf_counter() - started
        scores = model.score(task.validation.boards, task.validation.table)
        graph = model.to_onnx()
    scorer = Scorer(find_features(course.features), [model.view], [graph])
    feeding = {"oversample": job.member.oversample, "stream": job.is_streamed}
    return Trained(
        graph=graph,
        validation_scores=np.asarray(scores, np.float64),
        view=model.view,
        parameters={"model": type(model).__name__, **feeding, **model.hyperparameters()},
        rows=len(task.train.labels) if task.train.copies is None else int(task.train.copies.sum()),
        trials=trials,
        importance=insights.importance,
        losses=insights.losses,
        fit_seconds=fit_seconds,
        scoring_microseconds=_scoring_microseconds(scorer, task.validation.boards),
    )


def _passes(rules: Prefilter, boards: Boards) -> Flags:
    return ~prefilter(boards, rules, threads=1).rejected


def fit_here(
    jobs: Sequence[Job], course: Course, workers: int, finish: Callable[[Job, Trained], None], cores: int = 1
) -> None:
    """Up to `workers` at once. Networks take turns on the calling thread, where Ctrl-C can stop them.

    The members that are still unfinished share the `cores`.
    """
    slots = threading.Semaphore(workers)
    is_stopped = threading.Event()
    unfinished = {job.name for job in jobs}
    task = replace(course.task, free_cores=partial(_share_of_cores, cores, workers, unfinished))

    def fit(job: Job) -> None:
        finish(job, fit_member(job, replace(course, task=task)))
        unfinished.remove(job.name)

    def fit_in_a_slot(job: Job) -> None:
        with slots:
            if not is_stopped.is_set():
                fit(job)

    is_alone = workers == 1 or len(jobs) == 1
    if not is_alone:
        for library in _TREE_LIBRARIES:
            import_module(library)
    # This pool's threads, unlike an executor's, don't hold up the exit after Ctrl-C.
    with ThreadPool(workers) as pool:
        try:
            with slots:
                pooled = pool.imap_unordered(fit_in_a_slot, [job for job in jobs if not (is_alone or job.is_network)])
                for job in jobs:
                    if is_alone or job.is_network:
                        fit(job)
            list(pooled)
        finally:
            is_stopped.set()


def _share_of_cores(cores: int, workers: int, unfinished: set[str]) -> int:
    return cores // min(workers, len(unfinished) or 1)


def fit_on_cluster(jobs: Sequence[Job], course: Course, address: str) -> Iterator[tuple[Job, Trained]]:
    """Each member, in order. A worker may not see this machine's files, so none keeps a checkpoint."""
    with connected_cluster(address) as client:
        tasks = [partial(fit_member, replace(job, checkpoint=None)) for job in jobs]
        yield from zip(jobs, on_cluster(client, tasks, client.scatter(course, hash=False)), strict=True)


def with_extra_rows(real: Examples, extra: ExtraRows, as_counts: bool = False) -> Examples:
    """The training rows, followed by those that the resampler adds. Plain copies take no memory `as_counts`."""
    if not len(extra.sources):
        return real
    rows = np.concatenate([np.arange(len(real.labels)), extra.sources])
    if as_counts and not len(extra.table):
        return replace(real, copies=np.bincount(rows))
    table = np.concatenate([real.table, extra.table]) if len(extra.table) else real.table[rows]
    return Examples(real.boards[rows], table, real.labels[rows])


def _scoring_microseconds(scorer: Scorer, boards: Boards) -> float:
    """CPU time for each level of a batch, with the member's input computed for it alone."""
    batch = boards[:_TIMED_LEVELS]
    seconds = timeit.repeat(lambda: scorer.scores(batch, threads=1), timer=time.thread_time, number=1, repeat=3)
    return min(seconds) / len(batch) * 1e6

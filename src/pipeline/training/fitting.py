"""Fits one member. This may run in a process of its own, so it writes nothing but the member's checkpoint."""

import math
import sys
import time
import timeit
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

from ...bundle.scoring import Scorer
from ...data.levels import Levels
from ...data.resampling import ExtraRows
from ...data.stream import Stream
from ...ensemble.prefilter import Prefilter, prefilter
from ...ensemble.voting import Scores
from ...errors import ConfigError
from ...features.board import Table
from ...features.sets import FeatureSet
from ...features.views import PLAY
from ...models.base import Examples, Insights, Model, Task
from ...models.clock import FitRecord, Timeline
from ..cache import load_value
from ..config.building import targets_in
from ..config.sections import Member
from .export_check import TrialLevels, exported, exported_scores, is_untested, try_export
from .search import search_parameters
from .trained import TrainedMember

_TIMED_LEVELS = 1024


@dataclass(frozen=True)
class TrainingData:
    """The training and early-stopping data that all of an ensemble's members share."""

    train: Levels
    early_stopping: Levels
    tables: tuple[Table, Table] | Path  # the features of those two, or a file that holds them
    features: FeatureSet
    prefilter: Prefilter


@dataclass(frozen=True)
class Job:
    """The settings for training one ensemble member: its config, seed, extra data, device and time limit."""

    member: Member
    seed: int
    trials: int  # of a hyperparameter search
    extra_rows: ExtraRows | None  # if it oversamples
    stream: Stream | None  # if it trains on a stream of new levels
    replay: FitRecord | None  # of an earlier training that this one is to repeat
    device: str = "cpu"
    threads: int = 1
    minutes: float = math.inf  # for each fit of a network
    checkpoint: Path | None = None


def portable_classes(member: Member) -> dict[tuple[str, str], Any]:
    """Return the member's classes that a new process couldn't import (from a notebook, say), to pickle by value."""
    classes = {}
    for module, name in targets_in(member.spec):
        top = module.partition(".")[0]
        if top == "__main__" or not any(finder.find_spec(top, None) for finder in sys.meta_path):
            cloudpickle.register_pickle_by_value(sys.modules[module])
            classes[module, name] = getattr(sys.modules[module], name)
    return classes


def try_member(name: str, member: Member, classes: dict[tuple[str, str], Any], levels: TrialLevels) -> None:
    """Fit the member to a few levels, and raise `ConfigError` if the result can't be exported."""
    _install(classes)
    try:
        try_export(member.build(), levels)
    except ConfigError as error:
        raise ConfigError(f"members.{name}: {error}") from error


def fit_member(job: Job, classes: dict[tuple[str, str], Any], data: TrainingData) -> TrainedMember:
    """Search for hyperparameters if the job asks for that, and then fit the member and export it to ONNX."""
    _install(classes)
    task = _task(job, data)
    to_replay = iter(job.replay.timelines if job.replay else ())
    timelines: list[Timeline | None] = []

    def fit(model: Model, task: Task) -> Insights:
        timelines.append(None)  # a trial that fails keeps its place in the list
        insights = model.fit(replace(task, replay=next(to_replay, None)))
        timelines[-1] = insights.timeline
        return insights

    chosen, trials = search_parameters(job.member, task, job.trials, fit)
    model = job.member.build(**chosen)
    started = time.perf_counter()
    insights = fit(model, replace(task, checkpoint=job.checkpoint))
    fit_seconds = time.perf_counter() - started
    feeding = {"oversample": job.member.oversample, "stream": job.stream is not None}
    graph = exported(model, task.validation)
    return TrainedMember(
        graph=graph,
        early_stopping_scores=_early_stopping_scores(model, graph, task, data),
        view=model.view,
        parameters={"model": type(model).__name__, **feeding, **model.hyperparameters()},
        rows=len(task.train.labels) if task.train.copies is None else int(task.train.copies.sum()),
        trials=trials,
        importance=insights.importance,
        losses=insights.losses,
        shipped_epoch=insights.shipped_epoch,
        record=FitRecord(job.threads, timelines),
        fit_seconds=fit_seconds,
        scoring_microseconds=_scoring_microseconds(Scorer(data.features, [model.view], [graph]), data.early_stopping),
    )


def with_extra_rows(real: Examples, extra: ExtraRows, as_counts: bool = False) -> Examples:
    """Return the training rows, followed by those that the resampler adds.

    With `as_counts`, exact duplicates are stored as a count for each row, which saves memory.
    """
    if not len(extra.sources):
        return real
    rows = np.concatenate([np.arange(len(real.labels)), extra.sources])
    if as_counts and not len(extra.table):
        return replace(real, copies=np.bincount(rows))
    table = np.concatenate([real.table, extra.table]) if len(extra.table) else real.table[rows]
    return Examples(real.boards[rows], table, real.labels[rows])


def _task(job: Job, data: TrainingData) -> Task:
    train_table, early_stopping_table = load_value(data.tables) if isinstance(data.tables, Path) else data.tables
    train = Examples(data.train.boards, train_table, data.train.labels)
    if job.extra_rows:
        train = with_extra_rows(train, job.extra_rows, job.member.build().counts_copies)
    return Task(
        train=train,
        validation=Examples(data.early_stopping.boards, early_stopping_table, data.early_stopping.labels),
        columns=data.features.columns,
        seed=job.seed,
        threads=job.threads,
        device=job.device,
        minutes=job.minutes,
        prefilter=data.prefilter,
        stream=job.stream,
        table_of=partial(data.features.table, threads=1) if job.stream else None,
    )


def _early_stopping_scores(model: Model, graph: bytes, task: Task, data: TrainingData) -> Scores:
    """Return reference scores on the early-stopping levels, against which the exported bundle is checked later.

    They come from the model itself if it is built in. For a game-playing model or a user's model, they come from its
    ONNX graph, which has already been checked.
    """
    boards = task.validation.boards
    if model.view == PLAY:
        is_unsolvable = prefilter(boards, data.prefilter, threads=1).rejected
        return Scorer(data.features, [PLAY], [graph]).scores(boards, task.threads, is_unsolvable)[:, 0]
    if is_untested(model):
        return exported_scores(model, graph, task.validation, data.features)
    return np.asarray(model.score(boards, task.validation.table), np.float64)


def _scoring_microseconds(scorer: Scorer, levels: Levels) -> float:
    """Measure a model's CPU time per level in microseconds, on a batch and including the time to compute its input."""
    batch = levels.boards[:_TIMED_LEVELS]
    seconds = timeit.repeat(lambda: scorer.scores(batch, threads=1), timer=time.thread_time, number=1, repeat=2)
    return min(seconds) / len(batch) * 1e6


def _install(classes: dict[tuple[str, str], Any]) -> None:
    """Make the classes from `portable_classes` importable in this process."""
    for (module, name), definition in classes.items():
        setattr(sys.modules.setdefault(module, ModuleType(module)), name, definition)

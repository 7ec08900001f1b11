"""Fits one member. This runs in the member's own process, which writes nothing but its checkpoint."""

import sys
import time
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from ...bundle.scoring import Scorer
from ...data.levels import Levels
from ...data.mapped import read_mapped
from ...data.resampling import ExtraRows
from ...data.stream import HardStream, Stream
from ...ensemble.prefilter import Prefilter, prefilter
from ...ensemble.voting import Scores
from ...errors import ConfigError
from ...features.board import Table
from ...features.sets import FeatureSet
from ...features.views import PLAY
from ...game.board import Boards, Flags
from ...models.base import Examples, Insights, Model, Task
from ...models.clock import FitRecord, Timeline
from ..config.sections import Member
from ..config.targets import targets_in
from ..engine.fingerprint import PACKAGE_FOLDER, Source
from ..engine.reads import Reads, Watcher
from .export_check import Trial, exported, exported_scores, is_untested, try_export
from .search import search_parameters
from .trained import TrainedMember

CODE_HAS_CHANGED = "our code has changed since this process started"


@dataclass(frozen=True)
class TrainingData:
    """What all of a run's members learn from. A table is a path, unless it has to travel to another machine."""

    train: Levels
    train_table: Path | Table
    validation: Levels
    validation_table: Path | Table
    features: FeatureSet
    extra_rows: ExtraRows  # for the members that oversample
    stream: Stream  # for those that stream
    prefilter: Prefilter
    folder: Path  # of the run's working files


@dataclass(frozen=True)
class Job:
    """One member to fit, and how."""

    member: Member
    source: Source  # the code that its cache key stands for
    seed: int
    device: str
    threads: int
    minutes: float  # for each fit of a network
    trials: int
    is_streamed: bool
    own_modules: dict[str, str] | None  # the user's code that it runs; None if no earlier fit may stand in for it
    replay: FitRecord | None  # of the training that this one is to repeat
    checkpoint: Path | None = None


class Fitted(NamedTuple):
    """A trained member, and what the cache needs to know of its fit."""

    member: TrainedMember
    reads: Reads
    why_not_cached: str  # "" if it may be


def portable_classes(member: Member) -> dict[tuple[str, str], Any]:
    """Return the member's classes that a new process could not import, such as a notebook's. They travel by value."""
    classes = {}
    for module, name in targets_in(member.spec):
        top = module.partition(".")[0]
        if top == "__main__" or not any(finder.find_spec(top, None) for finder in sys.meta_path):
            cloudpickle.register_pickle_by_value(sys.modules[module])
            classes[module, name] = getattr(sys.modules[module], name)
    return classes


def try_member(name: str, member: Member, classes: dict[tuple[str, str], Any], trial: Trial) -> None:
    """Fit the member to a few levels, and raise `ConfigError` if that can't be exported."""
    _install(classes)
    try:
        try_export(member.build(), trial)
    except ConfigError as error:
        raise ConfigError(f"members.{name}: {error}") from error


def fit_member(job: Job, classes: dict[tuple[str, str], Any], data: TrainingData) -> Fitted:
    """Train the member, and note which files a user's own code reads meanwhile."""
    is_too_late = bool((job.own_modules or {}).keys() & sys.modules.keys())  # to see what it read on import
    if job.own_modules is None or is_too_late:
        trained = _trained(replace(job, checkpoint=None), classes, data)
        return Fitted(trained, {}, "its code or its settings may read files that the cache can't see")
    watcher = Watcher([PACKAGE_FOLDER, data.folder], job.checkpoint) if job.own_modules else None
    trained = _trained(job, classes, data)
    if watcher and watcher.blind_spots:
        return Fitted(
            trained, {}, f"it imports {watcher.blind_spots[0]}, which may read files that the cache can't see"
        )
    return Fitted(trained, dict(watcher.reads) if watcher else {}, "" if job.source.is_running() else CODE_HAS_CHANGED)


def _trained(job: Job, classes: dict[tuple[str, str], Any], data: TrainingData) -> TrainedMember:
    """Search if asked to, then fit, score and export."""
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
    checkpoint = job.checkpoint if job.source.is_running() else None
    started = time.perf_counter()
    insights = fit(model, replace(task, checkpoint=checkpoint))
    fit_seconds = time.perf_counter() - started
    feeding = {"oversample": job.member.oversample, "stream": job.is_streamed}
    graph = exported(model, task.validation)
    return TrainedMember(
        validation_scores=_validation_scores(model, graph, task, data),
        graph=graph,
        view=model.view,
        parameters={"model": type(model).__name__, **feeding, **model.hyperparameters()},
        rows=len(task.train.labels) if task.train.copies is None else int(task.train.copies.sum()),
        trials=trials,
        importance=insights.importance,
        losses=insights.losses,
        fit_seconds=fit_seconds,
        record=asdict(FitRecord(job.threads, timelines)),
    )


def with_extra_rows(real: Examples, extra: ExtraRows, as_counts: bool = False) -> Examples:
    """Return the training rows, followed by those that the resampler adds. Plain copies take no memory `as_counts`."""
    if not len(extra.sources):
        return real
    rows = np.concatenate([np.arange(len(real.labels)), extra.sources])
    if as_counts and not len(extra.table):
        return replace(real, copies=np.bincount(rows))
    table = np.concatenate([real.table, extra.table]) if len(extra.table) else real.table[rows]
    return Examples(real.boards[rows], table, real.labels[rows])


def _validation_scores(model: Model, graph: bytes, task: Task, data: TrainingData) -> Scores:
    """A built-in model gives its own, for its graph to be checked against. The others give their graph's."""
    boards = task.validation.boards
    if model.view == PLAY:  # it has checked its own graph
        unsolvable = ~_passes(data.prefilter, boards)
        return Scorer(data.features, [PLAY], [graph]).scores(boards, task.threads, unsolvable)[:, 0]
    if is_untested(model):
        return exported_scores(model, graph, task.validation, data.features)
    return np.asarray(model.score(boards, task.validation.table), np.float64)


def _install(classes: dict[tuple[str, str], Any]) -> None:
    """Make the classes that came by value importable."""
    for (module, name), definition in classes.items():
        setattr(sys.modules.setdefault(module, ModuleType(module)), name, definition)


def _task(job: Job, data: TrainingData) -> Task:
    train = _examples(data.train, data.train_table)
    if job.member.oversample:
        train = with_extra_rows(train, data.extra_rows, job.member.build().counts_copies)
    validation = _examples(data.validation, data.validation_table)
    task = Task(train, validation, data.features.columns, job.seed, job.threads, job.device, minutes=job.minutes)
    task = replace(task, prefilter=data.prefilter)
    if not job.is_streamed:
        return task
    stream = data.stream
    if job.member.stream == "hard":
        stream = HardStream(stream.generator, stream.seed, stream.held_out, partial(_passes, data.prefilter))
    return replace(task, stream=stream, table_of=partial(data.features.table, threads=1))


def _examples(levels: Levels, table: Path | Table) -> Examples:
    return Examples(levels.boards, read_mapped(table) if isinstance(table, Path) else table.copy(), levels.labels)


def _passes(rules: Prefilter, boards: Boards) -> Flags:
    return ~prefilter(boards, rules, threads=1).rejected

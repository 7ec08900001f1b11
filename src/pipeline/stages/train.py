"""Fits the members that the cache doesn't hold, each in a process of its own."""

import math
import time
import timeit
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ...bundle.scoring import Scorer
from ...data.stream import Stream
from ...data.test_sets.other_kinds import other_kind_families
from ...features.sets import find_features
from ...features.views import PLAY
from ...game.symmetry import distinct_keys
from ...runtime.files import digest
from ...runtime.parallel import thread_count
from ...runtime.processes import Call, run_in_processes
from ...runtime.progress import say
from .. import artifacts
from ..config.schema import Config
from ..engine import layout
from ..engine.artifact import Artifact, Files
from ..engine.cache import Cache, Work
from ..engine.fingerprint import Source, environment_digest, own_modules
from ..engine.stage import content_digest, feature_identity, stage
from ..training.export_check import Trial, is_untested
from ..training.fitting import CODE_HAS_CHANGED, Job, TrainingData, fit_member, portable_classes, try_member
from ..training.trained import TrainedMember, TrainedMembers

_STREAM_SETTINGS = ("data.seed", "data.can_stream", "prefilter")
_ROWS = (artifacts.AUGMENTED, artifacts.WATCHED, *artifacts.TABLES)
_STREAM_INPUTS = (artifacts.DISTRIBUTION, artifacts.TRAIN, artifacts.HELD_OUT)
_MEMBER_FILES = (Artifact("model.onnx"), Artifact("fitted.json"), Artifact("fitted.npz"))
_TIMED_LEVELS = 1024


def check_members(config: Config) -> None:
    """Refuse a user's model that can't be exported, before any time is spent on it."""
    untested = {name: member for name, member in config.members.items() if is_untested(member.build())}
    if not untested:
        return
    trial = Trial.on_a_few_levels(find_features(config.features))
    # Not in this process, which may hold torch: on a Mac, LightGBM can crash beside it.
    calls = {
        name: Call(partial(try_member, name, member, portable_classes(member)), threads=1)
        for name, member in untested.items()
    }
    workers = config.workers or thread_count(config.threads)
    list(run_in_processes(calls, trial, verb="Trying the export of", workers=workers))


@stage(
    settings=["seed", "features", "members", "search", "threads", "device", "budget", "replay", *_STREAM_SETTINGS],
    resources=["workers", "solver.cluster", "cache"],
    inputs=[*_ROWS, artifacts.EXTRA_ROWS, *_STREAM_INPUTS],
    outputs=[artifacts.MEMBERS],
    cached=False,  # each member is cached on its own
)
def train(config: Config, files: Files) -> None:
    """Fit each member, and store it as ONNX with the scores that it gives the validation split."""
    cache = Cache.of(config.cache)
    # A user's features reach a cacheable member only as the tables, whose content is in this key.
    shared_key = digest(content_digest(files.root, _ROWS), feature_identity(config.features), environment_digest())
    jobs = {name: _job(name, config) for name in config.members}
    work = {name: _work(name, job, shared_key, config, files) for name, job in jobs.items()}
    reused = [
        name for name, job in jobs.items() if job.own_modules is not None and cache.recall(work[name]) is not None
    ]
    missing = {name: job for name, job in jobs.items() if name not in reused}
    if reused:
        say(f"Reused from an earlier run, with no fitting: {', '.join(reused)}.")
    if missing:
        _fit(missing, work, config, files)
    files.write(artifacts.MEMBERS, TrainedMembers({name: TrainedMember.load(work[name].root) for name in jobs}))


def _fit(jobs: dict[str, Job], work: dict[str, Work], config: Config, files: Files) -> None:
    cluster = config.solver.cluster
    cores = thread_count(config.threads)
    workers = min(config.workers or cores, len(jobs))
    threads = max(cores // workers, 1)
    networks = [name for name, job in jobs.items() if job.member.build().is_network]
    # Networks take longest, so they start first. One worker is kept for the others, whose mistakes then show early.
    order = [*networks[: workers - 1], *(name for name in jobs if name not in networks), *networks[workers - 1 :]]
    calls = {}
    for name in order:
        job = jobs[name]
        if not cluster:  # a cluster's workers may not see this machine's files
            job = replace(job, checkpoint=_checkpoint(name, work[name].key, files.scratch))
        if not (cluster or job.replay or name in networks):
            job = replace(job, threads=threads)
        limit = threads if name in networks and not cluster else job.threads  # torch is given `job.threads` itself
        calls[name] = Call(partial(fit_member, job, portable_classes(job.member)), limit)

    package = Source.on_disk()
    data = _training_data(config, files)
    results = run_in_processes(calls, data, verb="Training", workers=workers, cluster=cluster)
    with closing(results):
        for name, (trained, reads, why_not_cached) in results:
            replace(trained, scoring_microseconds=_scoring_microseconds(trained, data)).save(work[name].root)
            say(f"Trained {name} in {trained.fit_seconds:.1f} s.")
            if why_not_cached or not package.is_running():
                say(f"{name} is not cached: {why_not_cached or CODE_HAS_CHANGED}.")
            else:
                Cache.of(config.cache).keep(work[name], reads=reads)


def _job(name: str, config: Config) -> Job:
    member = config.members[name]
    replay = config.replay.get(name)
    networks = [each for each in config.members.values() if each.build().is_network]
    fits = [1 + config.search.trials * bool(each.search) for each in networks]
    turns = max(math.ceil(sum(fits) / (config.workers or thread_count(config.threads))), *fits, 1)  # one after another
    # A network's rounding depends on its threads, so it takes one wherever it runs. But a player that trains alone
    # takes half the cores to learn on, and as many again to make its lessons.
    is_lone_player = member.build().view == PLAY and len(config.members) == 1
    threads = config.threads or (max(thread_count() // 2, 1) if is_lone_player else 1)
    is_streamed = config.data.can_stream if member.stream == "auto" else bool(member.stream)
    modules = own_modules(member.model_dump(mode="json"))
    # Nobody watches a cluster's workers, or a user's features as they are computed for a stream.
    if modules and (config.solver.cluster or (is_streamed and find_features(config.features).source)):
        modules = None
    return Job(
        member,
        Source.on_disk(),
        config.seed,
        config.device,
        threads=replay.threads if replay else threads,
        minutes=config.budget.network_minutes / turns,
        trials=config.search.trials if member.search else 0,
        is_streamed=is_streamed,
        own_modules=modules,
        replay=replay,
    )


def _work(name: str, job: Job, shared_key: str, config: Config, files: Files) -> Work:
    member = job.member
    key = digest(
        shared_key,
        job.source.digest,
        job.own_modules,
        member.model_dump(),
        job.seed,
        job.replay,
        job.trials,
        (job.device, job.threads, job.minutes) if member.build().is_network else None,
        (config.data.seed, content_digest(files.root, _STREAM_INPUTS)) if job.is_streamed else None,
        config.prefilter if member.build().is_network else None,
        content_digest(files.root, [artifacts.EXTRA_ROWS]) if member.oversample else None,
    )
    folder = files.path(artifacts.MEMBERS) / name
    return Work(key, folder, _MEMBER_FILES, folder / "receipt.json")


def _checkpoint(name: str, key: str, scratch: Path) -> Path:
    """It is named by the cache key, so it fits wherever a cached member would, and nowhere else."""
    path = scratch / f"{name}.{key[:16]}.checkpoint"
    for stale in set(scratch.glob(f"{name}.*checkpoint")) - {path}:
        say(f"The checkpoint of {name} may be for other data, settings or code, so its training starts afresh.")
        stale.unlink()
    return path


def _training_data(config: Config, files: Files) -> TrainingData:
    paths = [files.path(table).resolve() for table in artifacts.TABLES]
    train_table, validation_table = map(np.load, paths) if config.solver.cluster else paths
    held_out = distinct_keys(files.read(artifacts.HELD_OUT).families, other_kind_families())
    source = files.read(artifacts.DISTRIBUTION).like(files.read(artifacts.TRAIN))
    return TrainingData(
        train=files.read(artifacts.AUGMENTED),
        train_table=train_table,
        validation=files.read(artifacts.WATCHED),
        validation_table=validation_table,
        features=find_features(config.features),
        extra_rows=files.read(artifacts.EXTRA_ROWS),
        stream=Stream(source, 2**32 * config.data.seed + config.seed, held_out),
        prefilter=config.prefilter,
        folder=(files.root / layout.WORK).resolve(),
    )


def _scoring_microseconds(trained: TrainedMember, data: TrainingData) -> float:
    """Measure the CPU time for each level of a batch, with the member's input computed for it alone."""
    scorer = Scorer(data.features, [trained.view], [trained.graph])
    batch = data.validation.boards[:_TIMED_LEVELS]
    seconds = timeit.repeat(lambda: scorer.scores(batch, threads=1), timer=time.thread_time, number=1, repeat=3)
    return min(seconds) / len(batch) * 1e6

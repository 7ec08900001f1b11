"""Fits the members that the cache doesn't hold, side by side."""

import math
import sys
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...data.resampling import ExtraRows
from ...features.sets import find_features
from ...features.views import PLAY
from ...runtime.parallel import thread_count
from ...runtime.processes import Call, run_in_processes
from ...runtime.progress import say
from ..cache import fingerprint, key_of_call, save_value
from ..config.building import is_built_in, runs_users_code
from ..config.schema import Config
from ..config.sections import Member
from ..training.export_check import TrialLevels, is_untested
from ..training.fitting import Job, TrainingData, fit_member, portable_classes, try_member
from ..training.trained import TrainedMember, TrainedMembers
from ..workspace import Workspace
from .dataset import Dataset
from .features import Tables


def check_members(config: Config) -> None:
    """Try exporting each user-defined model to ONNX before training starts, and raise `ConfigError` if one fails."""
    untested = {name: member for name, member in config.members.items() if is_untested(member.build())}
    if not untested:
        return
    levels = TrialLevels.generate(find_features(config.features))
    # The trial fits run in other processes. This one may hold torch, and on a Mac LightGBM can crash beside that.
    calls = {
        name: Call(partial(try_member, name, member, portable_classes(member)), threads=1)
        for name, member in untested.items()
    }
    workers = config.workers or thread_count(config.threads)
    list(run_in_processes(calls, levels, verb="Trying the export of", workers=workers))


def train(
    config: Config, dataset: Dataset, tables: Tables, extra_rows: ExtraRows, workspace: Workspace
) -> TrainedMembers:
    """Fit each member, or take it from the cache. A member that runs a user's own code is always fitted."""
    workspace.begin("train")
    features = find_features(config.features)
    data = TrainingData(dataset.train, dataset.early_stopping, tables, features, config.prefilter)
    jobs = {name: job_for(name, config, dataset, extra_rows) for name in config.members}

    data_fingerprint = fingerprint(data)  # it is large, so it is hashed once for all the members
    keys = {
        name: key_of_call(fit_member, job, data_fingerprint)
        for name, job in jobs.items()
        if not runs_users_code(job.member.spec) and not (job.stream and features.source)
    }
    trained = {name: member for name, key in keys.items() if (member := workspace.cache.load(key))}
    if trained:
        say(f"Reused from an earlier run, with no fitting: {', '.join(trained)}.")

    missing = {name: job for name, job in jobs.items() if name not in trained}
    for name in missing.keys() & keys.keys():
        if not config.solver.cluster:  # a cluster's workers may not see this machine's files
            missing[name] = replace(jobs[name], checkpoint=workspace.scratch / f"{name}.{keys[name]}.checkpoint")
    with closing(_fitted(missing, data, config, workspace.scratch)) as results:
        for name, member in results:
            say(f"Trained {name} in {member.fit_seconds:.1f} s.")
            trained[name] = member
            if name in keys:
                workspace.cache.store(keys[name], member)
    return TrainedMembers({name: trained[name] for name in jobs})


def job_for(name: str, config: Config, dataset: Dataset, extra_rows: ExtraRows) -> Job:
    """Build one member's training job: everything that affects its result, except the data that all members share."""
    member = config.members[name]
    model = member.build()
    replay = config.replay.get(name)
    can_stream = config.data.can_stream and config.rule_set.is_standard
    is_streamed = can_stream if member.stream == "auto" else member.stream
    job = Job(
        member,
        config.seed,
        trials=config.search.trials if member.search else 0,
        extra_rows=extra_rows if member.oversample else None,
        stream=replace(dataset.stream, seed=2**32 * dataset.stream.seed + config.seed) if is_streamed else None,
        replay=replay,
    )
    if not (model.is_network or runs_users_code(member.spec)):
        return job

    # A network's rounding depends on its number of threads, so by default it takes one on every machine.
    # A player that trains alone takes half the cores, and its teacher takes the other half.
    is_lone_player = model.view == PLAY and len(config.members) == 1
    threads = config.threads or (max(thread_count() // 2, 1) if is_lone_player else 1)
    minutes = config.budget.network_minutes / _fits_in_a_row(config)
    return replace(job, device=config.device, threads=replay.threads if replay else threads, minutes=minutes)


def _fits_in_a_row(config: Config) -> int:
    """Count how many neural network fits must run one after another. The time budget is divided by this number."""
    networks = [member for member in config.members.values() if member.build().is_network]
    fits = [1 + config.search.trials * bool(member.search) for member in networks]
    workers = config.workers or thread_count(config.threads)
    return max(math.ceil(sum(fits) / workers), *fits, 1)


def _fitted(
    jobs: dict[str, Job], data: TrainingData, config: Config, scratch: Path
) -> Generator[tuple[str, TrainedMember], None, None]:
    """Run the jobs, and yield each member as it finishes."""
    cluster = config.solver.cluster
    cores = thread_count(config.threads)
    isolated = [name for name, job in jobs.items() if cluster or _needs_its_own_process(job.member)]
    networks = [name for name in isolated if jobs[name].member.build().is_network]
    others = [name for name in isolated if name not in networks]
    workers = max(min(config.workers or cores, len(isolated) + (len(isolated) < len(jobs))), 1)
    cores_each = (config.threads or 1) if cluster else max(cores // workers, 1)
    if isolated and not cluster:  # through a file, the processes share one copy of the tables
        save_value(scratch / "tables.joblib", data.tables)
        data = replace(data, tables=(scratch / "tables.joblib").resolve())

    # Networks take longest, so they start first. One worker is kept for the other members, so that a mistake in
    # one of those shows early.
    calls = {}
    for name in [*networks[: workers - 1], *others, *networks[workers - 1 :]]:
        job = jobs[name]
        if name in others:
            job = replace(job, threads=job.replay.threads if job.replay else cores_each)
        limit = job.threads if name in others else cores_each  # torch is given `job.threads` itself
        calls[name] = Call(partial(fit_member, job, portable_classes(job.member)), limit)

    # The other members come out the same on any number of threads, so they take every core that is left.
    busy_cores = sum(jobs[name].threads if name in networks else cores_each for name in list(calls)[: workers - 1])
    spare_cores = max(cores - busy_cores, 1)
    for name in (name for name in jobs if name not in isolated):
        calls[name] = Call(partial(fit_member, replace(jobs[name], threads=spare_cores), {}), spare_cores, False)
    yield from run_in_processes(calls, data, verb="Training", workers=workers, cluster=cluster)


def _needs_its_own_process(member: Member) -> bool:
    """Return whether a member could disturb others. A new process takes seconds to load its libraries.

    Networks and users' estimators may use state that a whole process shares, such as torch's random seed. On a Mac,
    XGBoost can also crash in a process that has loaded torch.
    """
    model = member.build()
    may_crash = sys.platform == "darwin" and "torch" in sys.modules
    return model.is_network or not is_built_in(type(model).__module__) or may_crash

"""Fits the members that the cache doesn't hold."""

from dataclasses import replace

from ...data.mapped import read_mapped
from ...data.probes import probe_families
from ...data.resampling import ExtraRows
from ...data.stream import Stream
from ...features.sets import find_features
from ...files import digest
from ...game.symmetry import distinct_keys
from ...models.base import Examples, Task
from ...parallel import thread_count
from ...progress import say
from .. import handoffs as at
from ..cache import Work, code_digest
from ..config import Config
from ..files import Files, Place
from ..fitting import Course, Job, fit_here, fit_on_cluster, with_extra_rows
from ..stage import content_digest, feature_identity, feature_modules, open_cache, stage
from ..targets import target_modules
from ..trained import Team, Trained

_STREAM_SETTINGS = ("data.seed", "data.can_stream", "prefilter")
_STREAM_INPUTS = (at.DISTRIBUTION, at.TEMPLATES["train"], at.HELD_OUT, at.FRESH_FAMILIES)
_BOOSTING = "echochess.models.boosting"  # known not to edit its table; an import would tie every cache key to it
_MEMBER_FILES = (Place("model.onnx"), Place("fitted.json"), Place("fitted.npz"))


@stage(
    settings=["seed", "features", "members", "search", "threads", "device", "budget", *_STREAM_SETTINGS],
    resources=["workers", "solver.cluster", "cache"],
    inputs=[at.AUGMENTED, at.FIT_VALIDATION, *at.TABLES, at.EXTRA_ROWS, *_STREAM_INPUTS],
    outputs=[at.TEAM],
    cached=False,  # each member is cached on its own
)
def train(config: Config, files: Files) -> None:
    """Fit each member, and store it as ONNX with the scores that it gives the validation split."""
    cache = open_cache(config.cache)
    data = content_digest(files.root, [at.AUGMENTED, at.FIT_VALIDATION, *at.TABLES])
    jobs = [_job(name, config, files) for name in config.members]
    work = {job.name: _work(job, data, config, files) for job in jobs}
    missing = [job for job in jobs if cache.recall(work[job.name]) is None]
    if reused := [job.name for job in jobs if job not in missing]:
        say(f"Reused from an earlier run, with no fitting: {', '.join(reused)}.")

    def finish(job: Job, trained: Trained) -> None:
        trained.save(work[job.name].root)
        cache.keep(work[job.name])
        say(f"Trained {job.name} in {trained.fit_seconds:.1f} s.")

    if missing and config.solver.cluster:
        for job, trained in fit_on_cluster(missing, _course(missing, config, files), config.solver.cluster):
            finish(job, trained)
    elif missing:
        cores = thread_count(config.threads)
        workers = min(config.workers or cores, len(missing))
        shared_out = [job if job.is_network else replace(job, threads=max(cores // workers, 1)) for job in missing]
        fit_here(shared_out, _course(missing, config, files), workers, finish, cores)
    files.write(at.TEAM, Team({name: Trained.load(work[name].root) for name in config.members}))


def _job(name: str, config: Config, files: Files) -> Job:
    member = config.members[name]
    networks = [each for each in config.members.values() if each.build().is_network]
    fits = sum(1 + config.search.trials * bool(each.search) for each in networks)
    return Job(
        name,
        member,
        is_network=member in networks,
        threads=config.threads or 1,  # a network's rounding depends on this, so it must not depend on where it runs
        checkpoint=files.scratch / f"{name}.checkpoint",
        minutes=config.budget.network_minutes / max(fits, 1),
        is_streamed=config.data.can_stream if member.stream == "auto" else bool(member.stream),
    )


def _work(job: Job, data: str, config: Config, files: Files) -> Work:
    member = job.member
    searched = (member.search, config.search.trials) if member.search and config.search.trials else None
    modules = [
        __name__,
        type(member.build()).__module__,
        *target_modules(member.spec),
        *feature_modules(config.features),
    ]
    key = digest(
        member.spec,
        searched,
        config.seed,
        feature_identity(config.features),
        (config.device, job.threads, job.minutes) if job.is_network else None,
        (config.data.seed, content_digest(files.root, _STREAM_INPUTS)) if job.is_streamed else None,
        config.prefilter if member.stream == "hard" else None,
        data,
        content_digest(files.root, [at.EXTRA_ROWS]) if member.oversample else None,
        code_digest(modules),
    )
    folder = files.path(at.TEAM) / job.name
    return Work(key, folder, _MEMBER_FILES, folder / "receipt.json")


def _course(jobs: list[Job], config: Config, files: Files) -> Course:
    levels = files.read(at.AUGMENTED)
    validation = files.read(at.FIT_VALIDATION)
    only_boosting = all(type(job.member.build()).__module__ == _BOOSTING for job in jobs)
    table = read_mapped(files.path(at.TRAIN_TABLE), editable=not only_boosting)
    examples = Examples(levels.boards, table, levels.labels)
    extra_rows = files.read(at.EXTRA_ROWS)
    # If all need the larger table, the plain one need not be kept beside it.
    if all(job.member.oversample and not job.member.build().counts_copies for job in jobs):
        examples = with_extra_rows(examples, extra_rows)
        extra_rows = ExtraRows(extra_rows.sources[:0], extra_rows.table[:0])
    task = Task(
        train=examples,
        validation=Examples(validation.boards, read_mapped(files.path(at.VALIDATION_TABLE)), validation.labels),
        columns=find_features(config.features).columns,
        seed=config.seed,
        device=config.device,
    )
    held_out = [files.read(at.HELD_OUT).families, files.read(at.FRESH_FAMILIES).families, probe_families()]
    source = files.read(at.DISTRIBUTION).source(files.read(at.TEMPLATES["train"]))
    stream = Stream(source, 2**32 * config.data.seed + config.seed, distinct_keys(*held_out))
    return Course(task, extra_rows, config.features, config.search.trials, stream, config.prefilter)

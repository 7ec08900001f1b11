"""Fits each member, and stores it as ONNX with the scores that it gives the validation split."""

import time
import timeit
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ...bundle.scoring import Scorer
from ...data.levels import Levels
from ...data.resampling import ExtraRows
from ...features.sets import feature_set
from ...files import read_arrays, read_json, write_arrays, write_bytes, write_json
from ...game.board import Boards
from ...models.base import Examples, Task
from ...models.baselines import SmallTree
from ...parallel import thread_count
from ...progress import say
from .. import layout
from ..config import Config
from ..layout import Files
from ..search import search_parameters

_EXPLAINING_ROWS = 20_000
_TIMED_LEVELS = 1024


def train(config: Config, files: Files) -> None:
    tables = read_arrays(files[layout.FEATURES])
    levels, validation = Levels.load(files[layout.AUGMENTED]), Levels.load(files[layout.VALIDATION])
    plain = Task(
        Examples(levels.boards, tables["train"], levels.labels),
        Examples(validation.boards, tables["validation"], validation.labels),
        feature_set(config.features).columns,
        config.seed,
        thread_count(config.threads),
        config.device,
    )
    members, scores = {}, []
    for number, (name, member) in enumerate(config.members.items(), start=1):
        say(f"Training {name} ({number}/{len(config.members)})...")
        started = time.perf_counter()
        task = replace(plain, train=with_extra_rows(plain.train, files)) if member.oversample else plain
        chosen, trials = search_parameters(member, task, config.search.trials)
        model = member.build(**chosen)
        fit_started = time.perf_counter()
        insights = model.fit(replace(task, checkpoint=files[layout.SCRATCH] / f"{name}.checkpoint"))
        fit_seconds = time.perf_counter() - fit_started
        scores.append(model.score(validation.boards, tables["validation"]))
        graph = model.to_onnx()
        write_bytes(files[layout.GRAPHS] / f"{name}.onnx", graph)
        scorer = Scorer(feature_set(config.features), [model.view], [graph])
        members[name] = {
            "view": model.view,
            "parameters": {"model": type(model).__name__, "oversample": member.oversample, **asdict(model)},
            "rows": len(task.train.labels),
            "trials": trials,
            "fit_seconds": fit_seconds,
            "scoring_microseconds": _scoring_microseconds(scorer, validation.boards),
            **asdict(insights),
        }
        say(f"Trained {name} in {time.perf_counter() - started:.1f} s.")
    write_json(files[layout.FITTED], {"members": members, "small_tree": _small_tree(plain)})

    write_arrays(files[layout.VALIDATION_SCORES], scores=np.column_stack(scores).astype(np.float64))


def _scoring_microseconds(scorer: Scorer, boards: Boards) -> float:
    """For each level of a batch, on one core, with the member's input computed for it alone."""
    batch = boards[:_TIMED_LEVELS]
    return min(timeit.repeat(lambda: scorer.scores(batch, threads=1), number=1, repeat=3)) / len(batch) * 1e6


def with_extra_rows(real: Examples, files: Files) -> Examples:
    extra = ExtraRows(**read_arrays(files[layout.EXTRA_ROWS]))
    rows = np.concatenate([np.arange(len(real.labels)), extra.sources])
    table = np.concatenate([real.table, extra.table]) if len(extra.table) else real.table[rows]
    return Examples(real.boards[rows], table, real.labels[rows])


def _small_tree(task: Task) -> list[dict[str, Any]]:
    """Not a member: a picture of what separates the classes most."""
    every, data = slice(None, None, 1 + len(task.train.labels) // _EXPLAINING_ROWS), task.train
    sample = Examples(data.boards[every], data.table[every], data.labels[every])
    return SmallTree(leaves=6).fit(replace(task, train=sample)).tree


def load_graphs(files: Files) -> list[bytes]:
    return [(files[layout.GRAPHS] / f"{name}.onnx").read_bytes() for name in read_json(files[layout.FITTED])["members"]]


def load_scorer(config: Config, files: Files) -> Scorer:
    """The trained members, exactly as they will ship."""
    views = [member["view"] for member in read_json(files[layout.FITTED])["members"].values()]
    return Scorer(feature_set(config.features), views, load_graphs(files))

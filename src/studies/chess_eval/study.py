"""The chess evaluation study, from labelling to saved model. `python -m train +experiment=chess_*` runs it."""

import time
from dataclasses import asdict, dataclass
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import PositiveInt

from ...errors import DataError
from ...models.backends.torch_export import network_to_onnx
from ...models.torch_loop import pick_device
from ...pipeline import layout
from ...pipeline.config.sections import Member, ProperShare
from ...runtime.files import digest, read_json, write_json
from ...runtime.parallel import thread_count
from ...runtime.progress import say
from ..config import StudyConfig
from ..stages import Findings, checkpoint_of, list_skipped
from .assessment import assess
from .evaluator import INPUT, Evaluator
from .inputs.encodings import ENCODINGS
from .labels.dataset import Dataset
from .labels.labelling import Labeller
from .networks import Regressor
from .records import read_games
from .training import fit


@dataclass
class ChessStudy:
    """Labels games with Stockfish, fits an evaluation to them, and writes its bundle."""

    model: Member
    games: PositiveInt = 3000  # to play, when there is no data.path
    depth: PositiveInt = 2
    stockfish: str | None = None
    labelling_share: ProperShare = 0.5  # the most of the budget that labelling may take
    shards: str | None = None  # a folder through which runs share their labels

    def __call__(self, config: StudyConfig, root: Path) -> Findings:
        model = self.model.build()
        device = pick_device(config.device)
        assert isinstance(model, Regressor)
        dataset, labelling = self._labelled(config, root)
        splits = dataset.split()
        if empty := [name for name, split in splits.items() if not len(split.games)]:
            raise DataError(f"no position is in the {empty[0]} split; it takes at least 3 different, usable games")

        minutes = max(config.budget.minutes - labelling["seconds"] / 60, 1e-6)
        say(f"Training on {len(splits['train'].games):,} positions, for at most {minutes:.1f} minutes.")
        data_hash = digest(dataset.games, dataset.fens, dataset.chances)
        checkpoint = checkpoint_of(model, config.seed, data_hash, root)
        torch.set_num_threads(thread_count(config.threads))
        network, losses = fit(model, splits, config.seed, device, minutes, checkpoint)

        say("Scoring the held-out games.")
        example = ENCODINGS[model.encoding](dataset.pieces[:3], dataset.white_to_move[:3])
        graph = network_to_onnx(network, (torch.from_numpy(example),), {INPUT: (0,)})
        evaluator = Evaluator(graph, model.encoding, model.for_the_mover)
        results = {name: assess(evaluator, splits[name]) for name in ("validation", "test")}
        sizes = {name: len(split.games) for name, split in splits.items()}
        about = {
            "source": labelling["source"],
            "data_hash": data_hash,
            "rows": {"read": len(dataset.games), "kept": sum(sizes.values())},
            "splits": sizes,
        }
        card = {"model": type(model).__name__, "parameters": asdict(model), **about, "metrics": results["test"]}
        evaluator.save(root / layout.BUNDLE, card)
        return Findings(about, results, losses)

    def _labelled(self, config: StudyConfig, root: Path) -> tuple[Dataset, dict[str, Any]]:
        """Label positions with Stockfish, and return them with a record of their source and the time taken.

        A resumed run reuses the saved result, because labelling is time-limited and could stop at a different game.
        """
        scratch = root / layout.SCRATCH
        started = time.monotonic()
        labeller = Labeller(self.stockfish, self.depth, Path(self.shards or scratch / "shards").expanduser())
        engine = labeller.engine_name()
        path = config.data.path and Path(config.data.path).expanduser()
        origin = (path.resolve(), path.stat().st_size, path.stat().st_mtime) if path else (config.data.seed, self.games)
        seconds = 60 * config.budget.minutes * self.labelling_share
        key = digest(origin, engine, self.depth)
        positions = scratch / "labelled.npz"
        receipt = scratch / "labelled.json"
        if receipt.exists():
            labelling = read_json(receipt)
            if labelling["key"] == key:
                return Dataset.load(positions), labelling

        skipped: list[tuple[str, str]] = []
        games = read_games(path, skipped) if path else repeat(config.data.seed, self.games)
        dataset = labeller.label(games, thread_count(config.threads), seconds)
        list_skipped(skipped, root)
        spent = time.monotonic() - started
        if spent > seconds:
            say("Labelling used up its share of budget.minutes, so any further games were left out.")
        made_by = f"from {path.name}" if path else "of random and noisy engine play"
        source = f"{len(np.unique(dataset.games)):,} games {made_by}, labelled by {engine} at depth {self.depth}"
        receipt.unlink(missing_ok=True)
        dataset.save(positions)
        labelling = {"key": key, "seconds": spent, "source": source}
        write_json(receipt, labelling)
        return dataset, labelling

"""The Xiangqi move-prediction study, from games to saved model. `python -m train +experiment=xiangqi_*` runs it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from pydantic import PositiveInt

from ...errors import DataError
from ...models.torch_loop import pick_device
from ...pipeline import layout
from ...pipeline.config.sections import Member
from ...runtime.files import digest
from ...runtime.parallel import thread_count
from ...runtime.progress import progress_bar, say
from ..config import StudyConfig
from ..stages import Findings, checkpoint_of, list_skipped
from .players import searched_game
from .plies import Book, accuracy, random_legal
from .policy import Lesson, Policy
from .records import Record, read_records
from .storage import save_policy


@dataclass
class XiangqiStudy:
    """Fits a move predictor to game records, measures it against two baselines, and writes its bundle."""

    model: Member
    generated_games: PositiveInt = 1000  # when there is no data.path

    def __call__(self, config: StudyConfig, root: Path) -> Findings:
        policy = self.model.build()
        assert isinstance(policy, Policy)
        torch.manual_seed(config.seed)
        torch.set_num_threads(thread_count(config.threads))
        description = policy.build()
        device = pick_device(config.device)
        records, skipped, source = self._records(config, root)
        splits: dict[str, list[Record]] = {"train": [], "validation": [], "test": []}
        for record in records:
            splits[record.split()].append(record)
        if empty := [name for name, games in splits.items() if not games]:
            raise DataError(f"none of the {len(records):,} usable games is in the {empty[0]} split; it takes about 100")

        data_hash = digest(*(part for record in records for part in record))
        checkpoint = checkpoint_of(policy, config.seed, data_hash, root)
        say(f"Training on {len(splits['train']):,} games, for at most {config.budget.minutes:g} minutes.")
        losses = policy.fit(
            Lesson(splits["train"], splits["validation"], config.seed, device, config.budget.minutes, checkpoint)
        )

        say("Scoring the held-out games.")
        results = {name: accuracy(splits[name], policy.score_record) for name in ("validation", "test")}
        results["test_random_legal"] = accuracy(splits["test"], random_legal)
        results["test_book"] = accuracy(splits["test"], Book(splits["train"]))
        about = {
            "source": source,
            "data_hash": data_hash,
            "rows": {"read": len(records) + skipped, "kept": len(records)},
            "splits": {name: len(games) for name, games in splits.items()},
        }
        save_policy(root / layout.BUNDLE, policy, description, about | {"metrics": results["test"]})
        return Findings(about, results, losses)

    def _records(self, config: StudyConfig, root: Path) -> tuple[list[Record], int, str]:
        """Read the games at `data.path`, or generate some. Return them, the number skipped, and their source."""
        if config.data.path is None:
            source = "games from a built-in two-ply search, not from people"
            say(f"There is no data.path, so this run learns from {source}.")
            random = np.random.default_rng(config.data.seed)
            records = []
            with progress_bar("playing", self.generated_games, " games") as bar:
                for _ in range(self.generated_games):
                    records.append(searched_game(random))
                    bar.update()
            return records, 0, source
        path = Path(config.data.path).expanduser()
        records, skipped = read_records(path)
        list_skipped(skipped, root)
        return records, len(skipped), f"the game records in {path.name}"

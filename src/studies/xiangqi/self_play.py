"""One round of self-play: a model's searching player plays itself, the model learns from that, and a match tests it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from ...data.io.writer import write_table
from ...errors import ConfigError
from ...models.torch_loop import pick_device
from ...pipeline import layout
from ...runtime.files import digest
from ...runtime.parallel import thread_count
from ...runtime.progress import progress_bar, say
from ..config import StudyConfig
from ..match import play_match
from ..stages import Findings, list_skipped
from .players import Player, searching_player
from .policy import Lesson, Policy
from .position_net import PositionNet
from .records import Record, read_records
from .rules.game import Game, move_name
from .rules.movegen import BLACK, RED
from .storage import load_policy, save_policy

_SAMPLED_PLIES = 12  # a game opens with moves drawn from the policy, or every game would be the same
_RESULT_NAMES = {RED: "1-0", BLACK: "0-1", 0: "1/2-1/2", None: "*"}


@dataclass
class SelfPlayRound:
    """A study that fine-tunes a Xiangqi model on its own games, then plays the new model against the old one."""

    start_from: str | None = None  # a position model's bundle
    games: PositiveInt = 100
    recorded_games: NonNegativeInt = 400  # from the training split of data.path, so that it doesn't forget them
    search: PositiveInt = 1  # plies, in its own games and in the match
    epochs: PositiveInt = 2
    learning_rate: PositiveFloat = 0.0003
    match_games: PositiveInt = 100

    def __call__(self, config: StudyConfig, root: Path) -> Findings:
        torch.set_num_threads(thread_count(config.threads))
        before = self._starting_model()
        device = pick_device(config.device)
        random = np.random.default_rng(config.seed)
        recorded = self._recorded(config, root, random)
        own = self._own_games(before, root, random)

        after = self._starting_model()
        after.epochs = self.epochs
        after.learning_rate = self.learning_rate
        held_out = own[: 1 + len(own) // 20]
        train = [*(own[len(held_out) :] or own), *recorded]
        losses = after.fit(Lesson(train, held_out, config.seed, device, config.budget.minutes))

        say("The new model plays the one before it.")
        players = [searching_player(policy, self.search) for policy in (after, before)]
        match = play_match(Game, players[0], players[1], self.match_games, config.seed)
        about = {
            "source": f"{len(own):,} games of self-play and {len(recorded):,} recorded games",
            "data_hash": digest(*(part for record in train for part in record)),
            "rows": {"read": len(own) + len(recorded), "kept": len(own) + len(recorded)},
            "splits": {"train": len(train), "validation": len(held_out), "test": self.match_games},
            "verdict": verdict(match),
        }
        score = {name: match[name] for name in ("score", "score_interval")}
        save_policy(root / layout.BUNDLE, after, None, about | {"metrics": score})
        return Findings(about, {"test": score}, losses)

    def _starting_model(self) -> PositionNet:
        if self.start_from is None:
            raise ConfigError("give study.start_from, the bundle.zip of a run of +experiment=xiangqi_position")
        policy = load_policy(Path(self.start_from).expanduser())
        if not isinstance(policy, PositionNet):
            raise ConfigError(f"{self.start_from} has no value head; self-play needs a position model")
        return policy

    def _recorded(self, config: StudyConfig, root: Path, random: np.random.Generator) -> list[Record]:
        if config.data.path is None:
            return []
        records, skipped = read_records(Path(config.data.path).expanduser())
        list_skipped(skipped, root)
        train = [record for record in records if record.split() == "train"]
        return [train[at] for at in random.permutation(len(train))[: self.recorded_games]]

    def _own_games(self, policy: Policy, root: Path, random: np.random.Generator) -> list[Record]:
        """Play and return the self-play games. Also save them to self_play.csv, which `data.path` can read."""
        player = searching_player(policy, self.search)
        records = []
        with progress_bar("playing itself", self.games, " games") as bar:
            for _ in range(self.games):
                records.append(_own_game(policy, player, random))
                bar.update()
        moves = [" ".join(map(move_name, record.moves.tolist())) for record in records]
        results = [_RESULT_NAMES[record.result] for record in records]
        write_table(root / layout.DATA / "self_play.csv", ("moves", "result"), [[moves, results]])
        return records


def _own_game(policy: Policy, player: Player, random: np.random.Generator) -> Record:
    game = Game()
    while (result := game.result()) is None:
        if len(game.moves) < _SAMPLED_PLIES:
            logits = policy.score_moves(game)
            game.play(game.legal_moves[np.argmax(logits + random.gumbel(size=len(logits)))])
        else:
            game.play(player(game))
    return Record(np.array(game.moves, np.int16), result)


def verdict(match: dict[str, Any]) -> str:
    """Return a sentence on whether self-play helped, which it claims only if the score's interval is above 0.5."""
    low, high = match["score_interval"]
    finding = "helped" if low > 0.5 else "made it weaker" if high < 0.5 else "made no clear difference"
    return f"Self-play {finding}: {match['wins']} wins, {match['draws']} draws and {match['losses']} losses."

"""The article's proposal: a position goes in and a move comes out, with a value head trained on results."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import nn
from torch.nn.functional import mse_loss

from ...models.torch_loop import Schedule, train_network
from . import tactics
from .game import Choices, Game, choices_in
from .movegen import MAX_MOVES, RED, Board, Moves
from .plies import Plies, Scores
from .policy import Lesson, Policy
from .records import Record

_SQUARES = np.arange(90).reshape(10, 9)
# [is Black to move, is mirrored]: where each square goes. Each of the four is its own inverse.
_VIEWS = np.array([[_SQUARES, _SQUARES[:, ::-1]], [_SQUARES[::-1], _SQUARES[::-1, ::-1]]]).reshape(2, 2, 90)
_VALIDATION_PLIES = 40_000


@dataclass
class PositionNet(Policy):
    """Scores each legal move from the position alone, with no history."""

    width: PositiveInt = 384
    blocks: PositiveInt = 2
    move_width: PositiveInt = 64
    mirror: bool = True  # show half of the training positions flipped left to right
    value_weight: NonNegativeFloat = 0.2
    epochs: PositiveInt = 12
    batch_size: PositiveInt = 512
    learning_rate: PositiveFloat = 0.003

    def build(self, description: Any = None) -> Any:
        self.network = _Network(self.width, self.blocks, self.move_width)

    def _run(self, boards: Board, sides: NDArray[np.int8], choices: Choices, mirrored: NDArray[np.bool_]) -> Any:
        """A logit for each move, and each position's value. The network always sees the mover as Red."""
        views = _VIEWS[(sides != RED).astype(int), mirrored.astype(int)]
        boards = np.take_along_axis(boards, views, axis=1) * sides[:, np.newaxis]
        origins, targets = (views[choices.owners, squares] for squares in np.divmod(choices.moves, 90))
        moves: Moves = (90 * origins + targets).astype(np.int16)
        inputs = tactics.describe_pieces(boards), tactics.describe_moves(boards, choices.owners, moves), choices.owners
        device = next(self.network.parameters()).device
        return self.network(*(torch.from_numpy(array).to(device) for array in inputs))

    def _loss(self, plies: Plies, rows: NDArray[np.int64], mirrored: NDArray[np.bool_]) -> torch.Tensor:
        boards = plies.boards[rows]
        sides = plies.sides[rows]
        choices = choices_in(boards, sides)
        logits, values = self._run(boards, sides, choices, mirrored)
        places = np.arange(len(choices.moves)) - choices.starts[choices.owners]
        table = logits.new_full((len(rows), MAX_MOVES), -torch.inf)
        table[choices.owners, places] = logits
        is_played = choices.moves == plies.played[rows][choices.owners]
        surprise = table.logsumexp(dim=1) - logits[is_played]
        results = torch.tensor(plies.results[rows], dtype=torch.float32, device=values.device)
        targets = torch.where(results.isnan(), values.detach(), results)  # no result, so no error
        loss: torch.Tensor = surprise.mean() + self.value_weight * mse_loss(values, targets)
        return loss

    def fit(self, lesson: Lesson) -> list[dict[str, float]]:
        train = Plies.of(lesson.train)
        validation = Plies.of(lesson.validation)

        def batch_loss(rows: NDArray[np.int64], _progress: float) -> torch.Tensor:
            flips = np.random.default_rng(rows[:4]).random(len(rows)) < 0.5
            return self._loss(train, rows, flips & self.mirror)

        def validation_loss() -> float:
            rows = np.arange(min(len(validation.played), _VALIDATION_PLIES))
            with torch.no_grad():
                parts = np.array_split(rows, 1 + len(rows) // 2048)
                part_losses = []
                for part in parts:
                    none_mirrored = np.zeros(len(part), np.bool_)
                    part_losses.append(self._loss(validation, part, none_mirrored).item())
                return float(np.mean(part_losses))

        self.network.to(lesson.device)
        schedule = Schedule(
            self.epochs, self.batch_size, self.learning_rate, decay=True, warm_up=0.01, minutes=lesson.minutes
        )
        losses = train_network(
            self.network, len(train.played), batch_loss, validation_loss, schedule, lesson.seed, lesson.checkpoint
        )
        self.network.cpu()
        return losses

    def assess(self, boards: Board, sides: NDArray[np.int8], choices: Choices) -> tuple[Scores, Scores]:
        """A logit for each move, and for each position the expected result for the side to move, from -1 to 1."""
        with torch.no_grad():
            logits, values = self._run(boards, sides, choices, np.zeros(len(boards), np.bool_))
        return logits.numpy(), values.numpy()

    def score_record(self, record: Record, plies: Plies, choices: Choices) -> Scores:
        return self.assess(plies.boards, plies.sides, choices)[0]

    def score_moves(self, game: Game) -> Scores:
        boards = game.board[np.newaxis]
        sides = np.array([game.side], np.int8)
        return self.assess(boards, sides, choices_in(boards, sides))[0]


class _Network(nn.Module):
    """The position is read once. It then gates a small description of each legal move."""

    def __init__(self, width: int, blocks: int, move_width: int) -> None:
        super().__init__()
        self.pieces = nn.EmbeddingBag(sum(tactics.PIECE_RANGES), width, mode="sum")
        self.moves = nn.EmbeddingBag(sum(tactics.MOVE_RANGES), move_width, mode="sum")
        for table in (self.pieces, self.moves):
            nn.init.normal_(table.weight, std=0.1)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
            for _ in range(blocks)
        )
        self.heads = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * move_width + 1))

    def forward(self, pieces: torch.Tensor, moves: torch.Tensor, owners: torch.Tensor) -> Any:
        state = self.pieces(pieces)  # [B, W]
        for block in self.blocks:
            state = state + block(state)
        heads = self.heads(state)
        shift, gate = heads[:, 1:].index_select(0, owners).chunk(2, dim=1)  # [M, move width] each
        return ((self.moves(moves) + shift).relu() * gate).sum(dim=1), heads[:, 0].tanh()

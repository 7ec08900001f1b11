"""A Xiangqi network that predicts the move and the game's result from the position, as Su Jianlin proposed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import nn
from torch.nn.functional import mse_loss

from ...models.torch_loop import Schedule, train_network
from ..embedding_sums import summed
from .inputs import survey, tactics
from .plies import Plies, Scores
from .policy import Lesson, Policy, surprise
from .records import Record
from .rules.game import Choices, Game, choices_in
from .rules.movegen import RED, Board, Moves

_SQUARES = np.arange(90).reshape(10, 9)
# Where each square goes: as it is, mirrored, turned for Black, and both. Each of the four is its own inverse.
_VIEWS = np.array([_SQUARES, _SQUARES[:, ::-1], _SQUARES[::-1], _SQUARES[::-1, ::-1]]).reshape(4, 90)
_VALIDATION_PLIES = 40_000
_VALUE_WIDTH = 32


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
    surveyed: bool = False  # read `survey`'s facts, with a deeper network and Muon

    def build(self, description: Any = None) -> Any:
        kind = _SurveyNetwork if self.surveyed else _Network
        self.network = kind(self.width, self.blocks, self.move_width)

    def _tensors(self, *arrays: NDArray[Any]) -> list[torch.Tensor]:
        device = next(self.network.parameters()).device
        return [torch.from_numpy(array).to(device) for array in arrays]

    def _run(self, boards: Board, sides: NDArray[np.int8], choices: Choices, mirrored: NDArray[np.bool_]) -> Any:
        """Encode the positions and run the network. Return a logit per legal move, and a value per position."""
        boards, views = _as_red(boards, sides, mirrored)
        origins, targets = (_VIEWS[views[choices.owners], squares] for squares in np.divmod(choices.moves, 90))
        moves: Moves = (90 * origins + targets).astype(np.int16)
        facts: list[NDArray[Any]]
        if self.surveyed:
            facts = [*survey.survey_positions(boards, views), *survey.survey_moves(boards, choices.owners, moves)]
        else:
            facts = [tactics.describe_pieces(boards), tactics.describe_moves(boards, choices.owners, moves)]
        return self.network(*self._tensors(*facts, choices.owners))

    def _loss(self, plies: Plies, rows: NDArray[np.int64], mirrored: NDArray[np.bool_]) -> torch.Tensor:
        boards = plies.boards[rows]
        sides = plies.sides[rows]
        choices = choices_in(boards, sides)
        logits, values = self._run(boards, sides, choices, mirrored)
        results = torch.tensor(plies.results[rows], dtype=torch.float32, device=values.device)
        targets = torch.where(results.isnan(), values.detach(), results)  # no result, so no error
        return surprise(logits, choices, plies.played[rows]) + self.value_weight * mse_loss(values, targets)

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
        weights = self.network.named_parameters() if self.surveyed else ()
        matrices = [weight for name, weight in weights if name.startswith("blocks.") and weight.ndim == 2]
        rows = len(train.played)
        losses = train_network(
            self.network, rows, batch_loss, validation_loss, schedule, lesson.seed, lesson.checkpoint, matrices
        )
        self.network.cpu()
        return losses

    def assess(self, boards: Board, sides: NDArray[np.int8], choices: Choices) -> tuple[Scores, Scores]:
        """A logit for each move, and for each position the expected result for the side to move, from -1 to 1."""
        with torch.no_grad():
            logits, values = self._run(boards, sides, choices, np.zeros(len(boards), np.bool_))
        return logits.numpy(), values.numpy()

    def values(self, boards: Board, sides: NDArray[np.int8]) -> Scores:
        """Return each position's expected result for the side to move, from -1 to 1, without scoring any moves."""
        boards, views = _as_red(boards, sides, np.zeros(len(boards), np.bool_))
        facts = survey.survey_positions(boards, views) if self.surveyed else [tactics.describe_pieces(boards)]
        network: Any = self.network
        with torch.inference_mode():
            return np.asarray(network.value(*self._tensors(*facts)).numpy())

    def score_record(self, record: Record, plies: Plies, choices: Choices) -> Scores:
        return self.assess(plies.boards, plies.sides, choices)[0]

    def score_moves(self, game: Game) -> Scores:
        boards = game.board[np.newaxis]
        sides = np.array([game.side], np.int8)
        return self.assess(boards, sides, choices_in(boards, sides))[0]


def _as_red(boards: Board, sides: NDArray[np.int8], mirrored: NDArray[np.bool_]) -> tuple[Board, NDArray[np.int64]]:
    """Flip the boards so that Red is to move, and mirror the flagged ones. Also return each one's row of `_VIEWS`."""
    views = 2 * (sides != RED) + mirrored
    return np.take_along_axis(boards, _VIEWS[views], axis=1) * sides[:, np.newaxis], views


def _table(ranges: tuple[int, ...], width: int, spread: float) -> nn.EmbeddingBag:
    table = nn.EmbeddingBag(sum(ranges), width, mode="sum")
    nn.init.normal_(table.weight, std=spread)
    return table


def _block(width: int) -> nn.Module:
    return nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))


class _Network(nn.Module):
    """A policy and value network. It encodes a position once, and uses that to gate each legal move's embedding."""

    def __init__(self, width: int, blocks: int, move_width: int) -> None:
        super().__init__()
        self.pieces = _table(tactics.PIECE_RANGES, width, 0.1)
        self.moves = _table(tactics.MOVE_RANGES, move_width, 0.1)
        self.blocks = nn.ModuleList(_block(width) for _ in range(blocks))
        self.heads = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * move_width + 1))

    def _read(self, pieces: torch.Tensor) -> Any:
        state = self.pieces(pieces)  # [B, W]
        for block in self.blocks:
            state = state + block(state)
        return self.heads(state)

    def value(self, pieces: torch.Tensor) -> Any:
        return self._read(pieces)[:, 0].tanh()

    def forward(self, pieces: torch.Tensor, moves: torch.Tensor, owners: torch.Tensor) -> Any:
        heads = self._read(pieces)
        shift, gate = heads[:, 1:].index_select(0, owners).chunk(2, dim=1)  # [M, move width] each
        return ((self.moves(moves) + shift).relu() * gate).sum(dim=1), heads[:, 0].tanh()


class _SurveyNetwork(nn.Module):
    """A policy and value network on the detailed features from `survey`, with an extra hidden layer for each move.

    The value comes from a separate, small network. A large one memorises the games' results and slows the search.
    """

    def __init__(self, width: int, blocks: int, move_width: int) -> None:
        super().__init__()
        self.pieces = _table(survey.PIECE_RANGES, width, 0.05)
        self.moves = _table(survey.MOVE_RANGES, move_width, 0.05)
        self.blocks = nn.ModuleList(_block(width) for _ in range(blocks))
        self.heads = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * move_width))
        self.move_layer = nn.Linear(move_width, move_width)
        self.value_pieces = _table(survey.PIECE_RANGES, _VALUE_WIDTH, 0.02)
        self.value_head = nn.Linear(_VALUE_WIDTH, 1)

    def value(self, pieces: torch.Tensor, piece_starts: torch.Tensor) -> Any:
        return self.value_head(summed(self.value_pieces.weight, pieces, piece_starts).relu())[:, 0].tanh()

    def forward(
        self,
        pieces: torch.Tensor,
        piece_starts: torch.Tensor,
        moves: torch.Tensor,
        move_starts: torch.Tensor,
        owners: torch.Tensor,
    ) -> Any:
        state = summed(self.pieces.weight, pieces, piece_starts)  # [B, W]
        for block in self.blocks:
            state = state + block(state)
        shift, gate = (half.index_select(0, owners) for half in self.heads(state).chunk(2, dim=1))  # [M, move width]
        described = summed(self.moves.weight, moves, move_starts) + shift
        described = described + self.move_layer(described.relu())
        return (described.relu() * gate).sum(dim=1), self.value(pieces, piece_starts)

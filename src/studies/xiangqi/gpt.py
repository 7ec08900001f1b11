"""The published method: a causal Transformer reads a game as a sequence of squares, and never sees a board."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat, PositiveInt
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from ...errors import ConfigError
from ...models.torch_loop import Schedule, train_network
from .game import Choices, Game
from .movegen import BLACK, RED, Moves
from .plies import Plies, Scores
from .policy import Lesson, Policy
from .records import Record

_IGNORED = -100
_FIRST_PLIES, _GROWING_SHARE = 10, 0.3  # the curriculum starts this short, and reaches full length this far in


def _possible_moves() -> NDArray[np.intp]:
    ranks, files = np.divmod(np.arange(90), 9)
    up = abs(ranks[:, None] - ranks)
    across = abs(files[:, None] - files)
    return np.flatnonzero((up + across > 0) & ((up == 0) | (across == 0) | (np.maximum(up, across) <= 2)))


_POSSIBLE_MOVES = _possible_moves()


@dataclass
class MoveGpt(Policy):
    """A small Llama, or a pretrained BERT, that predicts the next move from the moves before it."""

    layers: PositiveInt = 4
    width: Annotated[int, Field(gt=0, multiple_of=32)] = 128
    context_plies: Annotated[int, Field(ge=4, le=252, multiple_of=4)] = 128
    tokens_a_move: Literal[1, 2] = 2
    curriculum: bool = True
    winner_only: bool = False  # learn only from the moves of the side that won
    pretrained: str | None = None  # a BERT checkpoint to start from, which then sets the size
    muon: bool = True  # train the layers' matrices with Muon, not Adam; a pretrained start never does
    epochs: PositiveInt = 40
    games_a_batch: PositiveInt = 12
    learning_rate: PositiveFloat = 0.005

    @property
    def _start_token(self) -> int:
        """The last two tokens begin a game and a window that starts in mid-game."""
        return 90 if self.tokens_a_move == 2 else len(_POSSIBLE_MOVES)

    def build(self, description: Any = None) -> Any:
        import transformers

        transformers.logging.set_verbosity_error()
        vocabulary = self._start_token + 2
        network = None
        kinds: dict[str, Any] = {"llama": transformers.LlamaForCausalLM, "bert": transformers.BertLMHeadModel}
        if description:
            kind = kinds[description["model_type"]]
            network = kind(kind.config_class.from_dict(description))
        elif self.pretrained:
            try:
                network = kinds["bert"].from_pretrained(self.pretrained, is_decoder=True)
            except (OSError, ValueError) as error:
                raise ConfigError(f"can't load the BERT checkpoint {self.pretrained!r}: {error}") from error
            network.resize_token_embeddings(vocabulary, pad_to_multiple_of=None)
            network.get_input_embeddings().padding_idx = None  # token 0 is a square now
        else:
            sizes = {"hidden_size": self.width, "intermediate_size": 2 * self.width, "num_hidden_layers": self.layers}
            network = kinds["llama"](
                kinds["llama"].config_class(vocab_size=vocabulary, num_attention_heads=self.width // 32, **sizes)
            )
        self.network = network
        return network.config.to_diff_dict()

    def _opening_token(self, start: int) -> int:
        """The first token of a window that begins at this ply."""
        return self._start_token + 1 if start > 0 else self._start_token

    def _tokens(self, moves: Moves) -> NDArray[np.int64]:
        """[move, token]"""
        if self.tokens_a_move == 2:
            return np.column_stack(np.divmod(moves, 90)).astype(np.int64)
        return np.searchsorted(_POSSIBLE_MOVES, moves)[:, np.newaxis]

    def _window_start(self, plies: NDArray[np.int64]) -> NDArray[np.int64]:
        """The first ply that the model sees when it predicts each of these. Windows slide by half a context."""
        stride = self.context_plies // 2
        return np.maximum(plies // stride - 1, 0) * stride

    def _windows(self, records: Sequence[Record]) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        """Inputs and targets, with each move a target once."""
        for record in records:
            plies = np.arange(len(record.moves))
            starts = self._window_start(plies)
            tokens = self._tokens(record.moves)
            movers = np.where(plies % 2, BLACK, RED)
            wanted = movers == record.result if self.winner_only else np.ones(len(plies), np.bool_)
            for start in np.unique(starts[wanted]):
                span = slice(start, start + self.context_plies)
                targets = np.where((wanted & (starts == start))[span, None], tokens[span], _IGNORED)
                inputs = np.r_[self._opening_token(start), tokens[span].ravel()[:-1]]
                yield torch.from_numpy(inputs), torch.from_numpy(targets.ravel())

    def _batches(self, records: Sequence[Record]) -> list[tuple[torch.Tensor, torch.Tensor]]:
        """Windows of like length go together, so that little is padding."""
        windows = sorted(self._windows(records), key=lambda window: (int(window[0][0]), len(window[0])))
        groups = (
            zip(*windows[at : at + self.games_a_batch], strict=True)
            for at in range(0, len(windows), self.games_a_batch)
        )
        return [(pad_sequence(list(x), batch_first=True), pad_sequence(list(y), True, _IGNORED)) for x, y in groups]

    def fit(self, lesson: Lesson) -> list[dict[str, float]]:
        train = self._batches(lesson.train)
        validation = self._batches(lesson.validation)
        if not train or not validation:
            raise ConfigError("winner_only needs games that were won, for training and for validation")

        def loss(inputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
            logits = self.network(inputs.to(lesson.device), use_cache=False).logits
            total = cross_entropy(logits.flatten(0, 1), targets.to(lesson.device).flatten(), reduction="sum")
            return total / (targets != _IGNORED).sum().clamp(min=1).item()

        def batch_loss(rows: NDArray[np.int64], progress: float) -> torch.Tensor:
            inputs, targets = train[rows[0]]
            if self.curriculum and inputs[0, 0] == self._start_token:
                length = self.tokens_a_move * int(_FIRST_PLIES + self.context_plies * progress / _GROWING_SHARE)
                inputs = inputs[:, :length]
                targets = targets[:, :length]
            return loss(inputs, targets)

        def validation_loss() -> float:
            with torch.no_grad():
                weights = [int((targets != _IGNORED).sum()) for _, targets in validation]
                return float(np.average([loss(*batch).item() for batch in validation], weights=weights))

        self.network.to(lesson.device)
        schedule = Schedule(
            self.epochs, 1, self.learning_rate, decay=True, warm_up=0.02, clip=1.0, minutes=lesson.minutes
        )
        weights = self.network.named_parameters() if self.muon and not self.pretrained else ()
        matrices = [weight for name, weight in weights if ".layers." in name and weight.ndim == 2]
        losses = train_network(
            self.network, len(train), batch_loss, validation_loss, schedule, lesson.seed, lesson.checkpoint, matrices
        )
        self.network.cpu()
        return losses

    def score_record(self, record: Record, plies: Plies, choices: Choices) -> Scores:
        return self._log_chances(record.moves, choices.owners, choices.moves)

    def score_moves(self, game: Game) -> Scores:
        plies = np.full(len(game.legal_moves), len(game.moves))
        return self._log_chances(np.array(game.moves, np.int16), plies, np.array(game.legal_moves, np.int16))

    def _log_chances(self, history: Moves, plies: NDArray[np.int64], moves: Moves) -> Scores:
        """Of each move, as the one played at its ply of `history`."""
        scores = np.empty(len(moves))
        starts = self._window_start(plies)
        for start in np.unique(starts):
            rows = starts == start
            seen = history[start : plies[rows].max()]
            prefix = np.r_[self._opening_token(start), self._tokens(seen).ravel()]
            after = (plies[rows] - start) * self.tokens_a_move
            scores[rows] = self._continuations(prefix, after, self._tokens(moves[rows]))
        return scores

    def _continuations(self, prefix: NDArray[np.int64], after: NDArray[np.int64], tokens: NDArray[np.int64]) -> Scores:
        """One pass scores them all: each distinct first token branches off the prefix, which is computed once."""
        branching = after * 90 + tokens[:, 0] if self.tokens_a_move == 2 else after[:0]
        branches, branch_of = np.unique(branching, return_inverse=True)
        sees_up_to = np.r_[np.arange(len(prefix)), branches // 90]
        visible = (np.arange(len(sees_up_to)) <= sees_up_to[:, None]) | np.eye(len(sees_up_to), dtype=np.bool_)
        with torch.no_grad():
            logits = self.network(
                torch.from_numpy(np.r_[prefix, branches % 90])[None],
                attention_mask=torch.from_numpy(visible)[None, None],
                position_ids=torch.from_numpy(np.r_[np.arange(len(prefix)), branches // 90 + 1])[None],
                use_cache=False,
            ).logits
        chances: Scores = logits[0].log_softmax(dim=1).numpy()
        second = chances[len(prefix) + branch_of, tokens[:, 1]] if self.tokens_a_move == 2 else 0
        return np.asarray(chances[after, tokens[:, 0]] + second)

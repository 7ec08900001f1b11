"""Su Jianlin's method: a causal Transformer predicts the next Xiangqi move from the move list, with no board."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat, PositiveInt
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from ...errors import ConfigError
from ...models.torch_loop import Schedule, train_network
from .plies import Plies, Scores
from .policy import Lesson, Policy, surprise
from .records import Record
from .rules.game import Choices, Game, choices_in
from .rules.movegen import BLACK, GENERAL, RED, Board, Moves

_FIRST_PLIES = 10  # the curriculum starts with games this short
_GROWING_SHARE = 0.3  # and reaches their full length this far into training
_PLACED_PIECES = 15 * 90  # pairs of a piece and a square


def _possible_moves() -> NDArray[np.intp]:
    ranks, files = np.divmod(np.arange(90), 9)
    up = abs(ranks[:, None] - ranks)
    across = abs(files[:, None] - files)
    return np.flatnonzero((up + across > 0) & ((up == 0) | (across == 0) | (np.maximum(up, across) <= 2)))


_POSSIBLE_MOVES = _possible_moves()


class _Window(NamedTuple):
    """A run of consecutive moves from one game, short enough to fit in the Transformer's context."""

    record: Record
    is_mirrored: bool
    start: int  # its first ply
    wanted: NDArray[np.int64]  # the plies whose moves are to be predicted

    @property
    def length(self) -> int:
        """The number of plies in the window."""
        return int(self.wanted[-1]) + 1 - self.start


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
    name_pieces: bool = False  # with one token a move, it says which piece moves
    mirror: bool = False  # also learn from each game flipped left to right

    @property
    def _is_named(self) -> bool:
        return self.name_pieces and self.tokens_a_move == 1

    @property
    def _start_token(self) -> int:
        """The id of the first start-of-sequence token, which comes right after all the move tokens."""
        if self._is_named:
            return 2 * _PLACED_PIECES
        return 90 if self.tokens_a_move == 2 else len(_POSSIBLE_MOVES)

    def build(self, description: Any = None) -> Any:
        import transformers

        transformers.logging.set_verbosity_error()
        vocabulary = self._start_token + (4 if self.mirror else 2)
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

    def _tokens(self, moves: Moves, boards: Board, plies: NDArray[np.int64]) -> NDArray[np.int64]:
        """Convert moves to token ids, with shape [move, token, part].

        With `name_pieces` a token has two parts, (piece, origin) and (piece, target), whose embeddings are summed.
        """
        origins, targets = np.divmod(moves.astype(np.int64), 90)
        if self._is_named:
            pieces = 90 * (boards[plies, origins].astype(np.int64) + GENERAL)
            return np.column_stack([pieces + origins, _PLACED_PIECES + pieces + targets])[:, np.newaxis]
        if self.tokens_a_move == 2:
            return np.column_stack([origins, targets])[..., np.newaxis]
        return np.searchsorted(_POSSIBLE_MOVES, moves).reshape(-1, 1, 1)

    def _sequence(self, moves: Moves, boards: Board, start: int, end: int, is_mirrored: bool) -> NDArray[np.int64]:
        """Return the input token ids, [token, part], for the plies from `start` up to `end`.

        A leading token marks whether the sequence starts mid-game and whether it is mirrored. Players favour one wing
        in the opening, and unmarked mirrored games would hide that.
        """
        tokens = self._tokens(moves[start:end], boards, np.arange(start, end))
        parts = tokens.shape[2]
        opening = np.full((1, parts), self._start_token + (start > 0) + 2 * is_mirrored)
        return np.concatenate([opening, tokens.reshape(-1, parts)])

    def _logits(self, sequences: torch.Tensor, **options: torch.Tensor) -> torch.Tensor:
        """Run the Transformer on token ids, [batch, token, part], and return logits, [batch, token, vocabulary]."""
        network: Any = self.network
        embedded = network.get_input_embeddings()(sequences.to(network.device)).sum(dim=2)
        logits: torch.Tensor = network(inputs_embeds=embedded, use_cache=False, **options).logits
        return logits

    def _window_start(self, plies: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the ply where the context window starts when predicting each of `plies`. Windows overlap by half."""
        stride = self.context_plies // 2
        return np.maximum(plies // stride - 1, 0) * stride

    def _windows(self, records: Sequence[Record], is_mirrored: bool) -> Iterator[_Window]:
        """Cut the games into context-sized windows, so that each move to learn is a target in exactly one window."""
        for record in records:
            plies = np.arange(len(record.moves))
            if self.winner_only:
                plies = plies[np.where(plies % 2, BLACK, RED) == record.result]
            starts = self._window_start(plies)
            shown = record.mirrored() if is_mirrored else record
            for start in np.unique(starts).tolist():
                yield _Window(shown, is_mirrored, start, plies[starts == start])

    def _batches(self, records: Sequence[Record], with_mirrors: bool) -> list[list[_Window]]:
        """Cut the games into context-sized windows, and batch windows of similar length to minimise padding."""
        windows = list(self._windows(records, is_mirrored=False))
        if with_mirrors:
            windows += self._windows(records, is_mirrored=True)
        order = np.random.default_rng(0).permutation(len(windows))  # mixes the mirrored games in
        windows = sorted((windows[at] for at in order), key=lambda window: (window.start > 0, window.length))
        return [windows[at : at + self.games_a_batch] for at in range(0, len(windows), self.games_a_batch)]

    def _loss(self, windows: Sequence[_Window]) -> torch.Tensor:
        """Return the target moves' mean cross-entropy: over legal moves with `name_pieces`, or else over tokens."""
        sequences = []
        positions = []
        for record, is_mirrored, start, wanted in windows:
            boards = record.boards()
            sequence = self._sequence(record.moves, boards, start, wanted[-1] + 1, is_mirrored)
            sequences.append(torch.from_numpy(sequence[:-1]))
            positions.append(boards[wanted])
        logits = self._logits(pad_sequence(sequences, batch_first=True))

        wanted_boards = np.concatenate(positions)
        played = np.concatenate([window.record.moves[window.wanted] for window in windows])
        firsts = np.concatenate(  # where the first token of each wanted move is predicted
            [row * logits.shape[1] + (w.wanted - w.start) * self.tokens_a_move for row, w in enumerate(windows)]
        )
        logits = logits.flatten(0, 1)
        if self._is_named:
            plies = np.concatenate([window.wanted for window in windows])
            return self._loss_among_legal(logits, firsts, wanted_boards, plies, played)
        targets = self._tokens(played, wanted_boards, np.arange(len(played))).ravel()
        places = np.add.outer(firsts, np.arange(self.tokens_a_move)).ravel()
        return cross_entropy(logits[places], torch.from_numpy(targets).to(logits.device))

    def _loss_among_legal(
        self, logits: torch.Tensor, rows: NDArray[np.int64], boards: Board, plies: NDArray[np.int64], played: Moves
    ) -> torch.Tensor:
        """Return the played moves' cross-entropy over legal moves only. `rows` has each board's row of `logits`."""
        choices = choices_in(boards, np.where(plies % 2, BLACK, RED).astype(np.int8))
        parts = self._tokens(choices.moves, boards, choices.owners)[:, 0]
        return surprise(logits[rows[choices.owners, np.newaxis], parts].sum(dim=1), choices, played)

    def fit(self, lesson: Lesson) -> list[dict[str, float]]:
        train = self._batches(lesson.train, self.mirror)
        validation = self._batches(lesson.validation, with_mirrors=False)
        if not train or not validation:
            raise ConfigError("winner_only needs games that were won, for training and for validation")

        def batch_loss(rows: NDArray[np.int64], progress: float) -> torch.Tensor:
            windows = train[rows[0]]
            if self.curriculum:
                plies = _FIRST_PLIES + self.context_plies * progress / _GROWING_SHARE
                windows = [w if w.start else w._replace(wanted=w.wanted[w.wanted < plies]) for w in windows]
            return self._loss(windows)

        def validation_loss() -> float:
            with torch.no_grad():
                weights = [sum(len(window.wanted) for window in windows) for windows in validation]
                return float(np.average([self._loss(windows).item() for windows in validation], weights=weights))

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
        return self._log_chances(record.moves, plies.boards, choices.owners, choices.moves)

    def score_moves(self, game: Game) -> Scores:
        history = np.array(game.moves, np.int16)
        plies = np.full(len(game.legal_moves), len(history))
        return self._log_chances(history, game.boards(), plies, np.array(game.legal_moves, np.int16))

    def _log_chances(self, history: Moves, boards: Board, plies: NDArray[np.int64], moves: Moves) -> Scores:
        """Return the log-probability of each of `moves`, given the game `history` up to its entry in `plies`.

        With `name_pieces` the scores are unnormalised, so they are comparable only within one ply.
        """
        scores = np.empty(len(moves))
        starts = self._window_start(plies)
        for start in np.unique(starts):
            rows = starts == start
            prefix = self._sequence(history, boards, start, plies[rows].max(), is_mirrored=False)
            after = (plies[rows] - start) * self.tokens_a_move
            tokens = self._tokens(moves[rows], boards, plies[rows])
            with torch.no_grad():
                if self.tokens_a_move == 2:
                    scores[rows] = self._two_token_scores(prefix[:, 0], after, tokens[..., 0])
                else:
                    chances = self._logits(torch.from_numpy(prefix)[None])[0].log_softmax(dim=1).numpy()
                    scores[rows] = chances[after[:, np.newaxis], tokens[:, 0]].sum(axis=1)
        return scores

    def _two_token_scores(
        self, prefix: NDArray[np.int64], after: NDArray[np.int64], tokens: NDArray[np.int64]
    ) -> Scores:
        """Return the log-probability of each two-token move, in one forward pass that shares the game's `prefix`."""
        branches, branch_of = np.unique(after * 90 + tokens[:, 0], return_inverse=True)
        sees_up_to = np.r_[np.arange(len(prefix)), branches // 90]
        visible = (np.arange(len(sees_up_to)) <= sees_up_to[:, None]) | np.eye(len(sees_up_to), dtype=np.bool_)
        logits = self._logits(
            torch.from_numpy(np.r_[prefix, branches % 90]).view(1, -1, 1),
            attention_mask=torch.from_numpy(visible)[None, None],
            position_ids=torch.from_numpy(np.r_[np.arange(len(prefix)), branches // 90 + 1])[None],
        )
        chances: Scores = logits[0].log_softmax(dim=1).numpy()
        return np.asarray(chances[after, tokens[:, 0]] + chances[len(prefix) + branch_of, tokens[:, 1]])

"""Picks a player's next level: one that the model accepts and the solver can solve, at the requested difficulty."""

import threading
from dataclasses import replace
from functools import cache
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from ..bundle.predictor import Bundle
from ..data.labelling import budget_to_train
from ..errors import ConfigError, NoLevelError, hint
from ..game.board import Board, Boards, is_black, start_in_words
from ..game.difficulty.exact import measure
from ..game.difficulty.rating import rate, rough_bits
from ..game.difficulty.sampled import may_lie_between
from ..game.fen import parse_fen, to_fen
from ..game.generator import Generator
from ..game.shapes import regions_of
from ..game.solver.api import Budget, solve, solve_boards
from ..game.solver.routes import MAX_MOVES
from ..game.variants.rule_set import STANDARD
from ..puzzles.design.batches import Designer
from ..puzzles.design.brief import Brief
from ..puzzles.design.win_rates import RateRange, design_for_win_rate
from ..runtime.parallel import checkpoint

Band: TypeAlias = Literal["easy", "medium", "hard"]
Strategy: TypeAlias = Literal["certified", "post", "solver"]
BANDS: tuple[Band, ...] = get_args(Band)
STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)

CANDIDATES = 50
MAX_DRAWS = 200
DESIGNED_FROM_BITS = 2  # below this, picking from generated levels is the quicker way

_BUDGET = Budget(states=20_000)  # a slow candidate is skipped; there are plenty more
_QUICK_STATES = 300  # the search budget for measuring a candidate's exact difficulty
_DRAWS_A_SHAPE = 5
_DRAWS_FOR_A_WIN_RATE = 40
_BITS_A_SQUARE = 2 / 3  # this gives 2 bits on 3×3, 7 on 4×4 and 20 on 6×6
_SQUARES_FOR_NO_BITS = 6
_BAND_SAMPLE = 3000
_LEVELS_A_SQUAD = 15  # a level with several white pieces is slow to rate, so it counts as this many
_UNRATED_SKIPS = 3  # unrated levels to skip in one batch of candidates, before accepting one
_REMEMBERED_LEVELS = 20_000


class Pick(NamedTuple):
    """A chosen level, with its rating and one solution."""

    fen: str
    difficulty: float | None  # in bits; None if it is too large to rate, or if `post` picked one that has no solution
    moves: list[str]
    candidates: Boards  # the batch that it was picked from; for a designed level, only that level


class LevelPicker:
    """Picks levels to serve to players, at random and without repeats. It is safe to share between threads.

    Args:
        bundle: The model that must accept each level. The `solver` strategy needs none.
        strategy: `certified` tries the model's accepted candidates in random order, since always taking the top score
            drifts to big, open boards. `post` (the blog post's method) takes the top score. `solver` uses no model.
        seed: Makes the stream repeatable.
        generator: Where the levels come from. By default `bundle.dealt_levels`, or Endless levels with no bundle.

    >>> LevelPicker(strategy="solver", seed=0).pick("N", "c3", "hard").moves[0][:2]
    'c3'
    """

    def __init__(
        self,
        bundle: Bundle | None = None,
        strategy: Strategy = "certified",
        seed: int | None = None,
        generator: Generator | None = None,
    ) -> None:
        if strategy not in STRATEGIES:
            raise ConfigError(f"unknown strategy {strategy!r}. {hint(strategy, STRATEGIES)}")
        if bundle is None and strategy != "solver":
            raise ConfigError(f"the {strategy} strategy needs a bundle")
        if seed is not None and seed < 0:
            raise ConfigError("the seed can't be negative")
        self._bundle = None if strategy == "solver" else bundle
        self.strategy = strategy
        self.rules = bundle.rules if bundle else STANDARD
        if strategy == "solver" and not self.rules.has_built_in_search:
            raise ConfigError(f"a bundle holds no search for rules={self.rules.name}, so it has no solver strategy")
        dealt_levels = bundle.dealt_levels if bundle else Generator()
        self.generator = generator.under(self.rules) if generator else dealt_levels
        self._seeds = np.random.SeedSequence(seed)
        self._served: dict[bytes, None] = {}  # oldest first
        self._lock = threading.Lock()

    @property
    def band_edges(self) -> NDArray[np.float64]:
        """The easy/medium and medium/hard cut-offs in bits, which split the generator's solvable levels into thirds.

        Both are NaN if no level can be rated.
        """
        return _band_edges(self.generator)

    def most_bits(self, square: str | None = None) -> int | None:
        """Return the highest difficulty, in bits, that can be designed quickly for a level that starts on `square`.

        Return None if the generator only makes levels with several white pieces, which can't be requested by bits.
        """
        try:
            brief = _brief(self.generator.starting_with(None, square), 0)
        except ConfigError:
            return None
        return round(_BITS_A_SQUARE * (brief.regions[0].squares.bit_count() - _SQUARES_FOR_NO_BITS))

    def band_of(self, bits: float | None) -> Band | None:
        """Classify a difficulty in bits as "easy", "medium" or "hard". Return None if `bits` is None."""
        return None if bits is None else BANDS[int(self.band_edges.searchsorted(bits))]

    def pick(
        self,
        piece: str | None = None,
        square: str | None = None,
        band: str | float | None = None,
        most_moves: int | None = None,
    ) -> Pick:
        """Return a level that starts with `piece` on `square`, or raise `NoLevelError` if none can be found.

        `band` is "easy", "medium" or "hard", or a number N, which asks for an exact difficulty of N to N + 1 bits.
        With `most_moves`, the solution that comes with the level is no longer than that.
        """
        wanted = _band_or_bits(band) if isinstance(band, str) else band
        if (wanted is not None or most_moves) and self.strategy == "post":
            raise ConfigError("the post strategy has no solver, so it can't aim for a difficulty or a length")
        generator = self.generator.starting_with(piece or self.generator.piece, square or self.generator.square)
        with self._lock:
            random = np.random.default_rng(self._seeds.spawn(1)[0])
        if wanted is not None or most_moves:
            self.rules.require_standard("picking by difficulty or length")
        if not self.rules.is_standard:
            return self._under_other_rules(generator, random)
        if self.strategy == "post":
            return self._top_scored(generator.generate(CANDIDATES, int(random.integers(2**63))))
        if wanted is None or isinstance(wanted, str):
            return self._by_band(generator, wanted, most_moves or MAX_MOVES, random)
        return self._by_bits(generator, wanted, most_moves, random)

    def pick_by_win_rate(
        self, wanted: RateRange, piece: str | None = None, square: str | None = None
    ) -> tuple[Pick, float]:
        """Return a level whose predicted win rate is in the range `wanted`, together with that win rate.

        Randomly generated levels are tried first, as they resemble the training data. If none fits, one is designed.
        """
        if self._bundle is None:
            raise ConfigError("a win rate needs a bundle, and the certified strategy")
        generator = self.generator.starting_with(piece or self.generator.piece, square or self.generator.square)
        with self._lock:
            random = np.random.default_rng(self._seeds.spawn(1)[0])
        for _ in range(_DRAWS_FOR_A_WIN_RATE):
            candidates = generator.generate(CANDIDATES, int(random.integers(2**63)))
            rates = self._bundle.win_rates(candidates)
            for row in np.flatnonzero(wanted.holds(rates)):
                fen = to_fen(candidates[row])
                moves = solve(fen, budget=_BUDGET).moves
                if moves and self._is_new(candidates[row]):
                    return Pick(fen, _bits(candidates[row]), moves, candidates), float(rates[row])
        wishes = {"piece": generator.piece, "square": generator.square}
        designs = design_for_win_rate(self._bundle, wanted, wishes, int(random.integers(2**63)))
        level, win_rate = next(found for found in designs if self._is_new(parse_fen(found[0].fen)))
        return Pick(level.fen, level.difficulty, level.moves, parse_fen(level.fen)[np.newaxis]), win_rate

    def _under_other_rules(self, generator: Generator, random: np.random.Generator) -> Pick:
        """Pick the first accepted candidate that the search wins or, where there is no search, the model's surest."""
        is_searched = self.rules.has_built_in_search and self.strategy != "post"
        for _ in range(MAX_DRAWS):
            checkpoint()
            candidates = generator.generate(CANDIDATES, int(random.integers(2**63)))
            rows = np.arange(len(candidates))
            if self._bundle:
                decision = self._bundle.judge(candidates, threads=1).decision
                rows = rows if is_searched else np.argsort(-decision.score, kind="stable")
                rows = rows[decision.accepted[rows]]
            for board in candidates[rows]:
                moves = solve(to_fen(board), budget=_BUDGET, rules=self.rules).moves if is_searched else []
                if (moves or not is_searched) and self._is_new(board):
                    return Pick(to_fen(board), None, moves, candidates)
        raise NoLevelError(f"no new solvable level among {MAX_DRAWS * CANDIDATES:,} candidates")

    def _by_band(self, generator: Generator, band: Band | None, most_moves: int, random: np.random.Generator) -> Pick:
        if band and np.isnan(self.band_edges).any():
            raise NoLevelError(f"these levels are too large to rate, so none is {band}; ask for no difficulty")
        if band == "medium" and self.band_edges[0] == self.band_edges[1]:
            raise NoLevelError(f"a third or more of these levels have {self.band_edges[0]:.3g} bits, so none is medium")
        for draw in range(MAX_DRAWS):
            checkpoint()
            # The shape comes first and gets several draws, or shapes that pass more often would be served more often.
            if draw % _DRAWS_A_SHAPE == 0:
                shaped = generator.with_one_shape(random)
            candidates = shaped.generate(CANDIDATES, int(random.integers(2**63)))
            if pick := self._first_certified(candidates, band, most_moves):
                return pick
        start = start_in_words(generator.piece, generator.square)
        raise NoLevelError(f"no new {band or 'solvable'} level{start} among {MAX_DRAWS * CANDIDATES:,} candidates")

    def _by_bits(self, generator: Generator, bits: float, most_moves: int | None, random: np.random.Generator) -> Pick:
        brief = replace(_brief(generator, bits), moves=(1, most_moves) if most_moves else None)
        if bits < DESIGNED_FROM_BITS and not most_moves:
            checkpoint()
            candidates = generator.with_one_shape(random).generate(CANDIDATES, int(random.integers(2**63)))
            if pick := self._first_in_range(candidates, bits):
                return pick
        for _ in range(MAX_DRAWS):
            (level,) = Designer(threads=1).levels(brief, 1, int(random.integers(2**63)))
            board = parse_fen(level.fen)
            if self._is_new(board):
                return Pick(level.fen, level.difficulty, level.moves, board[np.newaxis])
        raise NoLevelError(f"no new {brief} among {MAX_DRAWS} designs")

    def _first_in_range(self, candidates: Boards, lowest: float) -> Pick | None:
        for board in candidates:
            bits = float(measure(board[np.newaxis], _QUICK_STATES, threads=1).bits[0])
            fits = lowest <= bits and round(bits, 4) < lowest + 1
            if fits and self._is_accepted(board) and self._is_new(board):
                return Pick(to_fen(board), bits, solve_boards(board[np.newaxis])[0].moves, candidates)
        return None

    def _is_accepted(self, board: Board) -> bool:
        return self._bundle is None or self._bundle.accepts_solvable(board)

    def _first_certified(self, candidates: Boards, band: Band | None, most_moves: int) -> Pick | None:
        """Return the first new candidate that is solvable, within the band and move limit, and accepted by the model.

        Return None if there is none. The candidates are already in random order. The model is slowest, so it runs last.
        """
        bit_range = band and self._range_of(band)
        unrated = 0
        for board in candidates[is_black(candidates).sum(axis=1) <= most_moves]:
            checkpoint()
            if bit_range and not may_lie_between(board, *bit_range):
                continue
            fen = to_fen(board)
            moves = solve(fen, budget=_BUDGET).moves
            if not 0 < len(moves) <= most_moves:
                continue
            bits = _bits(board)
            unrated += bits is None
            if (band and self.band_of(bits) != band) or (bits is None and unrated <= _UNRATED_SKIPS):
                continue
            if self._is_accepted(board) and self._is_new(board):
                return Pick(fen, bits, moves, candidates)
        return None

    def _range_of(self, band: Band) -> list[float]:
        index = BANDS.index(band)
        return [0.0, *self.band_edges.tolist(), np.inf][index : index + 2]

    def _top_scored(self, candidates: Boards) -> Pick:
        assert self._bundle is not None
        decision = self._bundle.judge(candidates, threads=1).decision
        worst_first = np.lexsort((decision.score, decision.accepted))  # by acceptance, and then by score
        board = candidates[worst_first[-1]]
        fen = to_fen(board)
        moves = solve(fen, budget=_BUDGET).moves
        return Pick(fen, _bits(board) if moves else None, moves, candidates)

    def _is_new(self, board: Board) -> bool:
        with self._lock:
            if board.tobytes() in self._served:
                return False
            self._served[board.tobytes()] = None
            if len(self._served) > _REMEMBERED_LEVELS:
                del self._served[next(iter(self._served))]
            return True


def _brief(generator: Generator, bits: float) -> Brief:
    """Build the design constraints for a level of `bits` difficulty, on the generator's largest board shape."""
    lone = [shaped for shaped in generator.each_shape() if shaped.white_pieces[0] == 1]
    if not lone:
        raise ConfigError("only levels with one white piece can be asked for by bits; use a band")
    largest = max(lone, key=lambda shaped: regions_of(*shaped.shapes)[0].squares.bit_count())
    (shape,) = largest.shapes
    return Brief(bits, shape=shape, piece=generator.piece, square=generator.square, kinds=largest.kinds)


@cache
def _band_edges(generator: Generator) -> NDArray[np.float64]:
    levels = round(_BAND_SAMPLE / (1 + (_LEVELS_A_SQUAD - 1) * generator.squad_share))
    boards = generator.generate(levels, seed=0)
    solutions = solve_boards(boards, budget=budget_to_train(generator.squad_share))
    bits = rough_bits(boards[solutions.solvable])
    return np.asarray(np.quantile(bits, [1 / 3, 2 / 3])) if len(bits) else np.full(2, np.nan)


def _band_or_bits(text: str) -> Band | float:
    """Read a difficulty as a user types it: the name of a band, or a number of bits."""
    if text in BANDS:
        return text
    try:
        return float(text)
    except ValueError:
        raise ConfigError(f"unknown difficulty {text!r}. {hint(text, BANDS)} A number of bits will do too.") from None


def _bits(solvable_board: Board) -> float | None:
    return rate(solvable_board[np.newaxis], np.ones(1, np.bool_), threads=1)[0].bits


def next_level(
    bundle: Bundle,
    piece: str | None = None,
    square: str | None = None,
    difficulty: str | float | None = None,
    seed: int | None = None,
) -> Pick:
    """Return one level that is proven solvable and that the model accepts, with its `fen`, `difficulty` and `moves`.

    The arguments are those of `LevelPicker` and its `pick`. For a run of levels without repeats, keep a picker.

    >>> from echochess import load_bundle
    >>> next_level(load_bundle("bundle.zip"), piece="N", square="c3", difficulty="hard").moves[0][:2]
    'c3'
    """
    return LevelPicker(bundle, seed=seed).pick(piece, square, difficulty)

"""How the player plays: with the rules and its network, and nothing else. It needs no training library."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...features.views import PLAY, VIEWS, Tensors
from ...game import rules
from ...game.board import EMPTY, OBSTACLE, Boards, Flags, is_black, piece_counts
from ...game.captures import Captures, after_captures, chess_moves, open_captures
from ...game.kernels.bits import Words, scramble
from ...game.solver.routes import Moves
from ...game.symmetry import board_ids

Chances: TypeAlias = NDArray[np.float64]
Logits: TypeAlias = NDArray[np.float64]
# From a batch's tensors to the logits of the policy, [level, captor, victim], and of the value, [level].
Forward: TypeAlias = Callable[[Tensors], tuple[NDArray[np.float32], NDArray[np.float32]]]

WIN_THRESHOLD = 0.5  # only a level that was won scores above this
_BATCH = 256
_SIZES_AN_OCTAVE = 2
_HOPELESS = 0.002  # it resigns where every capture has a lower chance than this, and tries such a level only once
_SURE = 4.0  # the logit of a capture that is good enough not to look ahead, or minus that of one that is bad enough
_CAPTURES_LOOKED_AT = 3
_TRIES_AT_A_TIME = 4
_LINES_FOLLOWED = 12  # for each level, to estimate its chance


class Turn(NamedTuple):
    """One capture in each game that still has one."""

    games: NDArray[np.intp]
    before: Boards
    moves: Moves
    after: Boards


class Attempts(NamedTuple):
    """What became of each level."""

    moves: list[list[str]]  # of the win; empty for a level that was not won
    tries: NDArray[np.int64]  # how many it took to win, or 0

    @property
    def won(self) -> Flags:
        """Which levels were won."""
        return self.tries > 0


@dataclass(frozen=True)
class Policy:
    """A network at play."""

    forward: Forward

    def scores(self, boards: Boards, tries: int, unsolvable: Flags | None = None) -> Chances:
        """Return a member's score: 1 for a level that is won, and for any other the value, scaled to under a half.

        Levels that are known to be `unsolvable` are not played. That saves time, and can change no score.
        """
        values = self.values(boards)
        played = np.arange(len(boards)) if unsolvable is None else np.flatnonzero(~unsolvable)
        scores = 0.99 * WIN_THRESHOLD * values
        scores[played[self._attempts(boards[played], values[played], tries, seed=0).won]] = 1
        return scores

    def attempts(self, boards: Boards, tries: int, seed: int = 0) -> Attempts:
        """Try each level up to `tries` times. The first looks ahead and takes the best captures. The rest sample."""
        return self._attempts(boards, self.values(boards) if tries > 1 else np.ones(len(boards)), tries, seed)

    def values(self, boards: Boards) -> Chances:
        """Return the value head's chance that each level can be won."""
        return _sigmoid(self._value_logits(boards))

    def turns(self, boards: Boards, luck: Words, is_greedy: Flags, looks_ahead: bool = False) -> Iterator[Turn]:
        """Play a game from each board, until all are over. `luck` seeds each game's sampling."""
        games = np.arange(len(boards))
        while len(games):
            _, distinct, places = np.unique(board_ids(boards), return_index=True, return_inverse=True)
            # Games that have met share the network's work.
            captures, shares = self._choices(boards[distinct], looks_ahead)
            luck = _next_luck(luck)
            chosen = _choose(captures, shares, places, _fractions(luck[games]), is_greedy[games])
            goes_on = chosen >= 0
            games = games[goes_on]
            before = boards[goes_on]
            moves = captures.moves[chosen[goes_on]]
            boards = after_captures(before, Captures(np.arange(len(games)), moves))
            yield Turn(games, before, moves, boards)

    def win_chances(self, boards: Boards, seed: int = 0) -> Chances:
        """Estimate, without bias, the chance that one sampled try wins each level.

        The chance flows down every line of play. Where the lines grow too many, a sample of them carries it on.
        """
        chances = np.zeros(len(boards))
        levels = np.arange(len(boards))
        weights = np.ones(len(boards))
        luck = _luck(boards, seed)
        while len(levels):
            captures, shares = self._choices(boards)
            levels = levels[captures.rows]
            luck = _next_luck(luck)
            weights = _thinned(levels, weights[captures.rows] * shares, _fractions(luck[levels]))
            boards = after_captures(boards, captures.of(weights > 0))
            levels = levels[weights > 0]
            weights = weights[weights > 0]
            chances += np.bincount(levels, weights * is_cleared(boards), len(chances))
        return chances.clip(0, 1)

    def _attempts(self, boards: Boards, values: Chances, tries: int, seed: int) -> Attempts:
        found = Attempts([[] for _ in boards], np.zeros(len(boards), np.int64))
        luck = _luck(boards, seed)
        rounds = [range(1), *(range(at, min(at + _TRIES_AT_A_TIME, tries)) for at in range(1, tries, _TRIES_AT_A_TIME))]
        waiting = np.arange(len(boards))
        for numbers in rounds:
            levels = np.repeat(waiting, len(numbers))
            try_numbers = np.tile(np.array(numbers, np.uint64), len(waiting))
            for game, plan in self._wins(boards[levels], luck[levels] + try_numbers, try_numbers == 0):
                level = levels[game]
                # The kernels are fast, but it takes the plain rules to make a win a proof.
                if not found.tries[level] and (moves := _replayed(boards[level], plan)):
                    found.moves[level] = moves
                    found.tries[level] = 1 + try_numbers[game]
            waiting = np.flatnonzero(~found.won & (values > _HOPELESS))
        return found

    def _wins(self, boards: Boards, luck: Words, is_greedy: Flags) -> Iterator[tuple[int, Moves]]:
        plans = np.zeros((len(boards), 64), np.uint16)
        lengths = np.zeros(len(boards), np.intp)
        for step, turn in enumerate(self.turns(boards, luck, is_greedy, looks_ahead=bool(is_greedy.all()))):
            plans[turn.games, step] = turn.moves
            lengths[turn.games[is_cleared(turn.after)]] = step + 1
        return ((game, plans[game, : lengths[game]]) for game in np.flatnonzero(lengths).tolist())

    def _value_logits(self, boards: Boards) -> Logits:
        logits = np.empty(len(boards))
        for rows in _batches(boards, np.arange(len(boards))):
            logits[rows] = self.forward(VIEWS[PLAY](boards[rows]))[1]
        return logits

    def _looked_ahead(self, boards: Boards, captures: Captures, logits: Logits) -> Logits:
        """Where no capture is sure, average the logit of each of the best few with that of the value after it."""
        ranks = np.empty(len(logits), np.intp)
        ranks[np.lexsort((-logits.round(3), captures.rows))] = np.arange(len(logits))
        ranks -= np.searchsorted(captures.rows, captures.rows)
        has_a_sure_one = np.bincount(captures.rows, logits > _SURE)[captures.rows] > 0
        is_fair = (logits > -_SURE) & (ranks < _CAPTURES_LOOKED_AT)
        has_a_choice = np.bincount(captures.rows, is_fair)[captures.rows] > 1
        unsure = np.flatnonzero(is_fair & has_a_choice & ~has_a_sure_one)
        after = after_captures(boards, captures.of(unsure))
        values = np.where(is_cleared(after), np.inf, self._value_logits(after))
        logits = logits.copy()
        logits[unsure] = (logits[unsure] + values) / 2
        return logits

    def _choices(self, boards: Boards, looks_ahead: bool = False) -> tuple[Captures, Chances]:
        """Return the open captures, and the share of each among those of its board. A forced one needs no network."""
        captures = open_captures(boards)
        logits = np.zeros(len(captures.rows))
        for rows in _batches(boards, np.flatnonzero(np.bincount(captures.rows) > 1)):
            in_batch = np.isin(captures.rows, rows)
            batch = Captures(np.searchsorted(rows, captures.rows[in_batch]), captures.moves[in_batch])
            logits[in_batch] = self.forward(VIEWS[PLAY](boards[rows]))[0][policy_places(boards[rows], batch)]
        if looks_ahead:
            logits = self._looked_ahead(boards, captures, logits)
        weights = _sigmoid(logits.round(3))  # so that the last bits of a float don't break a tie
        has_hope = np.bincount(captures.rows, weights > _HOPELESS)[captures.rows] > 0
        shares = weights / np.bincount(captures.rows, weights)[captures.rows]
        return captures.of(has_hope), shares[has_hope]


def policy_places(boards: Boards, captures: Captures) -> tuple[NDArray[np.int64], ...]:
    """Return where each capture stands in the policy's output, whose nodes are the pieces in the order of squares."""
    nodes = ((boards > EMPTY) & (boards < OBSTACLE)).cumsum(axis=1) - 1
    origins, targets = np.divmod(captures.moves, 64)
    return captures.rows, nodes[captures.rows, origins], nodes[captures.rows, targets]


def is_cleared(boards: Boards) -> Flags:
    """Return which boards have no black piece left."""
    return np.asarray(~is_black(boards).any(axis=1))


def _batches(boards: Boards, rows: NDArray[np.intp]) -> Iterator[NDArray[np.intp]]:
    """Each holds boards of about one size, since the network pads them all to the largest."""
    sizes = np.ceil(_SIZES_AN_OCTAVE * np.log2(piece_counts(boards[rows]).clip(4)))
    for size in np.unique(sizes):
        alike = rows[sizes == size]
        yield from (alike[start : start + _BATCH] for start in range(0, len(alike), _BATCH))


def _choose(captures: Captures, shares: Chances, places: NDArray[np.intp], draws: Chances, is_greedy: Flags) -> Any:
    """Return the capture that each game makes from its position, or -1 if there is none."""
    first = np.searchsorted(captures.rows, places, side="left")
    past = np.searchsorted(captures.rows, places, side="right")
    running = np.r_[0, shares.cumsum()]
    sampled = (np.searchsorted(running, running[first] + draws, side="right") - 1).clip(first, past - 1)
    likeliest = np.r_[np.lexsort((-shares, captures.rows)), -1][first]
    return np.where(first == past, -1, np.where(is_greedy, likeliest, sampled))


def _thinned(levels: NDArray[np.intp], weights: Chances, offsets: Chances) -> Chances:
    """Systematic resampling of each level that has too many lines. It keeps the level's total weight."""
    unit = np.bincount(levels, weights)[levels] / _LINES_FOLLOWED
    marks = (weights / unit).cumsum() + offsets  # each level's lines add up to a whole number
    draws = np.floor(marks) - np.floor(marks - weights / unit)
    return np.where(np.bincount(levels)[levels] > _LINES_FOLLOWED, draws * unit, weights)


def _replayed(board: Boards, plan: Moves) -> list[str]:
    moves = chess_moves(board, plan)
    return moves if rules.wins(rules.grid_of(board), moves) else []


def _luck(boards: Boards, seed: int) -> Words:
    """It depends on the level and the seed alone, so a level's play is the same in any batch."""
    luck = np.full(len(boards), int(seed) % 2**64, np.uint64)
    for rank in np.ascontiguousarray(boards).view(np.uint64).T:
        luck = _next_luck(luck ^ rank)
    return luck


def _next_luck(luck: Any) -> Words:
    return np.asarray(scramble(luck))


def _fractions(luck: Words) -> Chances:
    return np.asarray(luck / 2.0**64)


def _sigmoid(logits: Logits) -> Chances:
    return np.asarray(1 / (1 + np.exp(-logits.clip(-30, 30))))  # never quite 0, as shares are divided by their sum

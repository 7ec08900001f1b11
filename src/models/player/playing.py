"""Plays levels using only the game's rules and the player model's network. It needs no solver or training library.

The network has two outputs. Its policy gives each capture the chance that the level can still be won after it, and its
value is that chance for the position as it stands. A try is one game from a level's start, and many are played at once.
"""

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
from ..base import PROOF_THRESHOLD

Chances: TypeAlias = NDArray[np.float64]
Logits: TypeAlias = NDArray[np.float64]
# From a batch's tensors to the logits of the policy, [level, captor, victim], and of the value, [level].
Forward: TypeAlias = Callable[[Tensors], tuple[NDArray[np.float32], NDArray[np.float32]]]

_BATCH = 256
_SIZE_GROUPS_PER_DOUBLING = 2  # boards are batched by their number of pieces
# The player resigns where every capture's chance is below this. A level whose value is below it gets only one try.
_HOPELESS = 0.002
# A capture whose logit is above this is played without looking ahead. One below minus this is not looked at.
_SURE = 4.0
_CAPTURES_LOOKED_AT = 3
_TRIES_AT_A_TIME = 4
_LINES_FOLLOWED = 12  # the most lines of play that `win_chances` follows for one level


class Turn(NamedTuple):
    """One capture in each of the games that are still going, with the boards before and after it."""

    games: NDArray[np.intp]
    before: Boards
    moves: Moves
    after: Boards


class PlayResults(NamedTuple):
    """The outcome of playing a batch of levels: for each, the winning moves and the number of tries needed."""

    moves: list[list[str]]  # of the win; empty for a level that was not won
    tries: NDArray[np.int64]  # how many it took to win, or 0

    @property
    def won(self) -> Flags:
        """Which levels were won."""
        return self.tries > 0


@dataclass(frozen=True)
class Policy:
    """Plays levels with a network, which may be a torch module or an ONNX graph."""

    forward: Forward

    def scores(self, boards: Boards, tries: int, unsolvable: Flags | None = None) -> Chances:
        """Score each level by playing it: 1 if it is won, and otherwise the network's win estimate scaled to below 0.5.

        Levels that are known to be `unsolvable` are not played. That saves time, and can change no score.
        """
        values = self.values(boards)
        played = np.arange(len(boards)) if unsolvable is None else np.flatnonzero(~unsolvable)
        scores = 0.99 * PROOF_THRESHOLD * values
        scores[played[self._attempts(boards[played], values[played], tries, seed=0).won]] = 1
        return scores

    def attempts(self, boards: Boards, tries: int, seed: int = 0) -> PlayResults:
        """Play each level until it is won, at most `tries` times. The first try is greedy; later ones sample moves."""
        return self._attempts(boards, self.values(boards) if tries > 1 else np.ones(len(boards)), tries, seed)

    def values(self, boards: Boards) -> Chances:
        """Return the value head's chance that each level can be won."""
        return _sigmoid(self._value_logits(boards))

    def turns(
        self, boards: Boards, random_states: Words, is_greedy: Flags, looks_ahead: bool = False
    ) -> Iterator[Turn]:
        """Play one game from each board in parallel, yielding each round of captures until all the games are over."""
        games = np.arange(len(boards))
        while len(games):
            _, distinct, places = np.unique(board_ids(boards), return_index=True, return_inverse=True)
            # The network runs once for each distinct position, however many games are in it.
            captures, shares = self._choices(boards[distinct], looks_ahead)
            random_states = _next_states(random_states)
            chosen = _choose(captures, shares, places, _fractions(random_states[games]), is_greedy[games])
            goes_on = chosen >= 0
            games = games[goes_on]
            before = boards[goes_on]
            moves = captures.moves[chosen[goes_on]]
            boards = after_captures(before, Captures(np.arange(len(games)), moves))
            yield Turn(games, before, moves, boards)

    def win_chances(self, boards: Boards, seed: int = 0) -> Chances:
        """Estimate, without bias, the chance that one sampled try wins each level.

        It follows every line of play, weighted by the chance that the policy takes it, and adds up the weights of the
        lines that win. When a level has too many lines, it keeps a random sample of them, with their weights raised.
        """
        chances = np.zeros(len(boards))
        levels = np.arange(len(boards))
        weights = np.ones(len(boards))
        random_states = _first_states(boards, seed)
        while len(levels):
            captures, shares = self._choices(boards)
            levels = levels[captures.rows]
            random_states = _next_states(random_states)
            weights = _thinned(levels, weights[captures.rows] * shares, _fractions(random_states[levels]))
            boards = after_captures(boards, captures.of(weights > 0))
            levels = levels[weights > 0]
            weights = weights[weights > 0]
            chances += np.bincount(levels, weights * is_cleared(boards), len(chances))
        return chances.clip(0, 1)

    def _attempts(self, boards: Boards, values: Chances, tries: int, seed: int) -> PlayResults:
        found = PlayResults([[] for _ in boards], np.zeros(len(boards), np.int64))
        random_states = _first_states(boards, seed)
        rounds = [range(1), *(range(at, min(at + _TRIES_AT_A_TIME, tries)) for at in range(1, tries, _TRIES_AT_A_TIME))]
        waiting = np.arange(len(boards))
        for numbers in rounds:
            levels = np.repeat(waiting, len(numbers))
            try_numbers = np.tile(np.array(numbers, np.uint64), len(waiting))
            for game, plan in self._wins(boards[levels], random_states[levels] + try_numbers, try_numbers == 0):
                level = levels[game]
                # A win counts only once the plain Python rules, which share no code with the kernels, confirm it.
                if not found.tries[level] and (moves := _replayed(boards[level], plan)):
                    found.moves[level] = moves
                    found.tries[level] = 1 + try_numbers[game]
            waiting = np.flatnonzero(~found.won & (values > _HOPELESS))
        return found

    def _wins(self, boards: Boards, random_states: Words, is_greedy: Flags) -> Iterator[tuple[int, Moves]]:
        """Play one game from each board, and return the number and the captures of each game that was won."""
        plans = np.zeros((len(boards), 64), np.uint16)
        lengths = np.zeros(len(boards), np.intp)
        for step, turn in enumerate(self.turns(boards, random_states, is_greedy, looks_ahead=bool(is_greedy.all()))):
            plans[turn.games, step] = turn.moves
            lengths[turn.games[is_cleared(turn.after)]] = step + 1
        return ((game, plans[game, : lengths[game]]) for game in np.flatnonzero(lengths).tolist())

    def _value_logits(self, boards: Boards) -> Logits:
        logits = np.empty(len(boards))
        for rows in _batches(boards, np.arange(len(boards))):
            logits[rows] = self.forward(VIEWS[PLAY](boards[rows]))[1]
        return logits

    def _looked_ahead(self, boards: Boards, captures: Captures, logits: Logits) -> Logits:
        """Return the captures' logits, refined by looking one capture ahead.

        On a board with several plausible captures and no sure one, each of the best few gets the mean of its own logit
        and the value's logit in the position that it leads to.
        """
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
        """Return the legal captures, and the probability of choosing each among those of its board.

        A board on which the player resigns has none. The network is not run for a board with only one capture.
        """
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
    """Return each capture's index in the policy's [level, captor, victim] output. Pieces are numbered from a1 to h8."""
    nodes = ((boards > EMPTY) & (boards < OBSTACLE)).cumsum(axis=1) - 1
    origins, targets = np.divmod(captures.moves, 64)
    return captures.rows, nodes[captures.rows, origins], nodes[captures.rows, targets]


def is_cleared(boards: Boards) -> Flags:
    """Return which boards have no black piece left."""
    return np.asarray(~is_black(boards).any(axis=1))


def _batches(boards: Boards, rows: NDArray[np.intp]) -> Iterator[NDArray[np.intp]]:
    """Yield the rows in batches with similar numbers of pieces, since the network pads a batch to its fullest board."""
    sizes = np.ceil(_SIZE_GROUPS_PER_DOUBLING * np.log2(piece_counts(boards[rows]).clip(4)))
    for size in np.unique(sizes):
        alike = rows[sizes == size]
        yield from (alike[start : start + _BATCH] for start in range(0, len(alike), _BATCH))


def _choose(captures: Captures, shares: Chances, places: NDArray[np.intp], draws: Chances, is_greedy: Flags) -> Any:
    """Return the index of the capture that each game makes, or -1 if it has none.

    `places` has the row of each game's board in `captures`, and `draws` a random number from 0 to 1 for each game.
    """
    first = np.searchsorted(captures.rows, places, side="left")
    past = np.searchsorted(captures.rows, places, side="right")
    running = np.r_[0, shares.cumsum()]
    sampled = (np.searchsorted(running, running[first] + draws, side="right") - 1).clip(first, past - 1)
    likeliest = np.r_[np.lexsort((-shares, captures.rows)), -1][first]
    return np.where(first == past, -1, np.where(is_greedy, likeliest, sampled))


def _thinned(levels: NDArray[np.intp], weights: Chances, offsets: Chances) -> Chances:
    """Resample weighted lines of play, and return new weights that are nonzero for at most `_LINES_FOLLOWED` per level.

    This is systematic resampling, as in a particle filter. It keeps each level's total weight.
    """
    unit = np.bincount(levels, weights)[levels] / _LINES_FOLLOWED
    marks = (weights / unit).cumsum() + offsets  # a level adds a whole number, so it doesn't shift the next
    draws = np.floor(marks) - np.floor(marks - weights / unit)
    return np.where(np.bincount(levels)[levels] > _LINES_FOLLOWED, draws * unit, weights)


def _replayed(board: Boards, plan: Moves) -> list[str]:
    moves = chess_moves(board, plan)
    return moves if rules.wins(rules.grid_of(board), moves) else []


def _first_states(boards: Boards, seed: int) -> Words:
    """Return an RNG state for each level, derived from its board and the seed, so results don't depend on batching."""
    random_states = np.full(len(boards), int(seed) % 2**64, np.uint64)
    for rank in np.ascontiguousarray(boards).view(np.uint64).T:
        random_states = _next_states(random_states ^ rank)
    return random_states


def _next_states(random_states: Any) -> Words:
    return np.asarray(scramble(random_states))


def _fractions(random_states: Words) -> Chances:
    return np.asarray(random_states / 2.0**64)


def _sigmoid(logits: Logits) -> Chances:
    return np.asarray(1 / (1 + np.exp(-logits.clip(-30, 30))))  # never quite 0, as shares are divided by their sum

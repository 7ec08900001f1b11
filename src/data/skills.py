"""Estimates each player's skill from a play log, allowing for the fact that strong players choose harder levels."""

import numpy as np
from numpy.typing import NDArray

from ..game.board import Flags
from .plays import NO_PLAYER, Attempts, Numbers, PlayLog

# The spread is the standard deviation of the prior on skills, in log-odds. Its fit starts from `_FIRST_SPREAD`.
_FIRST_SPREAD = 1.0
_SPREAD_LIMITS = (0.1, 3.0)
_SPREAD_TOLERANCE = 0.03
_FEWEST_ROUNDS = 3
_MOST_ROUNDS = 12


def with_skills(log: PlayLog, learns_from: Flags | None = None) -> tuple[Attempts, Numbers]:
    """Estimate the players' skills. Return the attempts with those skills attached, and each player's skill.

    If the mask `learns_from` is given, the estimate uses only the attempts that it selects.
    """
    used = (log.players != NO_PLAYER) & (True if learns_from is None else learns_from)
    count = int(log.players.max(initial=NO_PLAYER)) + 1
    skills = _fit_skills(log.levels[used], log.players[used], log.won[used], count) if used.any() else np.zeros(count)
    by_attempt = np.append(skills, 0.0).astype(np.float32)[log.players]  # `NO_PLAYER` is -1, so it gets the 0
    return Attempts(log.boards, log.levels, log.won, by_attempt), skills


def group_shares(log: PlayLog) -> Numbers:
    """Return the share of the attempts that each group of players made, largest first.

    Two players are in one group if a chain of shared levels links them. Only then can their skills be compared.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    named = log.only(log.players != NO_PLAYER)
    nodes = len(log.boards) + int(named.players.max()) + 1
    links = coo_array(
        (np.ones(len(named.won), np.bool_), (named.levels, len(log.boards) + named.players)), (nodes, nodes)
    )
    attempts = np.bincount(connected_components(links, directed=False)[1][named.levels])
    return np.asarray(np.sort(attempts[attempts > 0])[::-1] / len(named.won))


def _fit_skills(levels: NDArray[np.int32], players: NDArray[np.int32], won: Flags, count: int) -> Numbers:
    """Fit the players' skills, and their prior, by turns.

    The prior's spread comes from MacKay's update for empirical Bayes, so where players hardly differ, their luck is
    not taken for skill. Its mean follows the difficulty of the levels that a player chose, as far as the log bears that
    out. With one mean for all, it would hide the gap between the players of easy levels and those of hard ones.
    """
    contest = _Contest(levels, players, won, count)
    skills = residuals = np.zeros(count)
    slope = 0.0
    spread = _FIRST_SPREAD
    information = np.bincount(players, minlength=count) / 5
    for rounds in range(1, _MOST_ROUNDS + 1):
        choices = contest.chosen_difficulties(skills)
        residuals, slope = _most_probable(contest, choices, spread, information, np.append(residuals, slope))
        skills = residuals + slope * choices
        information = contest.information(skills)
        known_players = np.sum(information / (information + spread**-2))  # one with few attempts counts for less
        fitted = float(np.clip(np.sqrt(residuals @ residuals / max(known_players, 1)), *_SPREAD_LIMITS))
        if rounds >= _FEWEST_ROUNDS and abs(fitted / spread - 1) < _SPREAD_TOLERANCE:
            break
        spread = fitted
    return np.asarray(skills - skills.mean())


class _Contest:
    """Compares each level's winners with its losers, so that the choice of levels doesn't bias the skills.

    The loss is exp((loser's skill - winner's skill) / 2), summed over all such pairs. For each level that is the
    product of two sums, so it takes linear time, and no difficulty has to be estimated.
    """

    def __init__(self, levels: NDArray[np.int32], players: NDArray[np.int32], won: Flags, count: int) -> None:
        from scipy.sparse import csr_array

        self._attempts = np.bincount(levels).clip(1)
        shape = (len(self._attempts), count)
        # The numbers of losses and of wins, as [level, player].
        self._losses, self._wins = (
            csr_array((np.ones(side.sum()), (levels[side], players[side])), shape) for side in (~won, won)
        )

    def loss_and_gradient(self, skills: Numbers) -> tuple[float, Numbers]:
        losers, winners = self._sums(skills)
        down, up = self._pulls(skills, losers, winners)
        return float(2 * (losers * winners) @ (1 / self._attempts)), down - up

    def information(self, skills: Numbers) -> Numbers:
        """Return the loss's curvature in each player's skill, which says how well the log measures it."""
        down, up = self._pulls(skills, *self._sums(skills))
        return (down + up) / 2

    def chosen_difficulties(self, skills: Numbers) -> Numbers:
        """Return how much harder each player's levels are than those of all the attempts, in log-odds."""
        losers, winners = self._sums(skills)
        difficulties = np.log((losers + 1) / (winners + 1))
        difficulties -= np.average(difficulties, weights=self._attempts)
        played = self._losses + self._wins
        return np.asarray(difficulties @ played / (played.sum(axis=0) + 1))

    def _sums(self, skills: Numbers) -> tuple[Numbers, Numbers]:
        return self._losses @ np.exp(skills / 2), self._wins @ np.exp(-skills / 2)

    def _pulls(self, skills: Numbers, losers: Numbers, winners: Numbers) -> tuple[Numbers, Numbers]:
        """Return how hard each player's losses pull their skill down, and how hard their wins pull it up."""
        down = np.exp(skills / 2) * (self._losses.T @ (winners / self._attempts))
        up = np.exp(-skills / 2) * (self._wins.T @ (losers / self._attempts))
        return down, up


def _most_probable(
    contest: _Contest, choices: Numbers, spread: float, information: Numbers, start: Numbers
) -> tuple[Numbers, float]:
    """Fit skills of the form `residuals + slope * choices`. Return the residuals and the slope, which `start` joins."""
    from scipy.optimize import minimize

    penalties = np.append(np.full(len(choices), spread**-2), 1.0)
    # Players differ a thousandfold in their attempts, and the search is far quicker on scales that allow for that.
    scales = (np.append(information, information @ choices**2) + penalties) ** -0.5

    def loss_and_gradient(scaled: Numbers) -> tuple[float, Numbers]:
        values = scales * scaled
        loss, gradient = contest.loss_and_gradient(values[:-1] + values[-1] * choices)
        return loss + penalties @ values**2 / 2, scales * (np.append(gradient, gradient @ choices) + penalties * values)

    found = minimize(loss_and_gradient, start / scales, jac=True, method="L-BFGS-B", options={"maxiter": 100})
    values = scales * found.x
    return values[:-1], float(values[-1])

"""Estimates each player's skill from a play log, allowing for the fact that strong players choose harder levels."""

import numpy as np
from numpy.typing import NDArray

from ..game.board import Flags
from .plays import NO_PLAYER, Attempts, Numbers, PlayLog

_SKILL_SPREAD = 1.5  # the standard deviation of the prior on skills, in log-odds


def with_skills(log: PlayLog, learns_from: Flags | None = None) -> tuple[Attempts, Numbers]:
    """Estimate the players' skills. Return the attempts with those skills attached, and each player's skill.

    If the mask `learns_from` is given, the estimate uses only the attempts that it selects.
    """
    used = (log.players != NO_PLAYER) & (True if learns_from is None else learns_from)
    count = int(log.players.max(initial=NO_PLAYER)) + 1
    skills = _fit_skills(log.levels[used], log.players[used], log.won[used], count) if count else np.empty(0)
    by_attempt = np.append(skills, 0.0).astype(np.float32)[log.players]  # `NO_PLAYER` is -1, so it gets the 0
    return Attempts(log.boards, log.levels, log.won, by_attempt), skills


def _fit_skills(levels: NDArray[np.int32], players: NDArray[np.int32], won: Flags, count: int) -> Numbers:
    """Fit the skills by comparing each level's winners with its losers, so the choice of levels doesn't bias them.

    The loss is exp((loser's skill - winner's skill) / 2), summed over all such pairs. For each level that is the
    product of two sums, so it takes linear time, and no difficulty has to be estimated.
    """
    from scipy.optimize import minimize

    sides = 2 * levels + won  # a level's losers, and then its winners
    attempts = np.bincount(levels).clip(1)
    signs = np.where(won, -1.0, 1.0)
    # Players differ a thousandfold in their attempts, and the search is far quicker on scales that allow for that.
    scales = (np.bincount(players, minlength=count) / 5 + _SKILL_SPREAD**-2) ** -0.5

    def loss_and_gradient(scaled: Numbers) -> tuple[float, Numbers]:
        skills = scales * scaled
        weights = np.exp(signs * skills[players] / 2)
        sums = np.bincount(sides, weights, 2 * len(attempts)).reshape(-1, 2)
        opposed = (sums[:, ::-1] / attempts[:, None]).ravel()
        loss = 2 * sums.prod(axis=1) @ (1 / attempts) + skills @ skills / (2 * _SKILL_SPREAD**2)
        gradient = np.bincount(players, signs * weights * opposed[sides], count) + skills / _SKILL_SPREAD**2
        return float(loss), scales * gradient

    found = minimize(loss_and_gradient, np.zeros(count), jac=True, method="L-BFGS-B", options={"maxiter": 100})
    skills = scales * found.x
    return np.asarray(skills - skills.mean())

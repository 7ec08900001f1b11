"""Writes a play log of simulated players, who are unequal and choose levels that suit them.

python scripts/simulate_plays.py --out plays.csv
python scripts/simulate_plays.py --players look_ahead --attempts 5000000 --out large.csv
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.special import expit
from scipy.stats import norm

from echochess.data.io.writer import Chunk, write_table
from echochess.game import presets
from echochess.game.board import BLACK, KNIGHT, PAWN, QUEEN, Boards, is_black, is_squad
from echochess.game.captures import after_captures, open_captures
from echochess.game.difficulty.rating import rate
from echochess.game.fen import to_fens
from echochess.game.solver.api import solve_boards
from echochess.game.symmetry import board_ids, family_keys, first_occurrences

PLAYERS = 400
KINDS_OF_PLAYER = 20  # from the weakest to the strongest, and equally common
MOST_PIECES = 11  # which keeps the tree of a level's positions small


def levels(count: int, seed: int) -> Boards:
    """Return distinct solvable levels like the live game's, with one white piece."""
    boards = presets.preset("daily").generate(6 * count, seed)
    boards = boards[~is_squad(boards) & (is_black(boards).sum(axis=1) <= MOST_PIECES)]
    boards = boards[solve_boards(boards).solvable]
    return boards[first_occurrences(boards)][:count]


def by_formula(boards: Boards) -> np.ndarray:
    """Return the chance of a win as [level, kind of player]. A level also has a quirk that no feature shows."""
    solutions = solve_boards(boards, shortest=True)
    bits = np.array([rating.bits for rating in rate(boards, solutions.solvable, 100_000)])
    walking = solutions.outcomes.lengths - is_black(boards).sum(axis=1)
    knights, pawns, queens = ((boards == BLACK + kind).sum(axis=1) for kind in (KNIGHT, PAWN, QUEEN))
    quirks = norm.ppf((family_keys(boards) % np.uint64(1000) + 0.5) / 1000)
    difficulty = 0.7 * np.sqrt(bits) + 0.35 * knights + 0.12 * walking + 0.5 * (pawns >= 3) - 0.3 * (queens > 0)
    skills = norm.ppf((np.arange(KINDS_OF_PLAYER) + 0.5) / KINDS_OF_PLAYER)
    return expit(skills + 1.9 - (difficulty + 0.25 * quirks)[:, None])


def by_look_ahead(boards: Boards) -> np.ndarray:
    """Return the same, exactly, for agents who avoid a dead end that lies within a few captures, unless they slip."""
    parts = [_look_ahead(boards[start : start + 250]) for start in range(0, len(boards), 250)]
    return np.concatenate(parts)


def _look_ahead(boards: Boards) -> np.ndarray:
    depths = np.arange(KINDS_OF_PLAYER) // 4  # from 0 to 4
    slips = np.tile([0.4, 0.25, 0.1, 0.0], KINDS_OF_PLAYER // 4)
    layers = []
    while len(boards):
        captures = open_captures(boards)
        after = after_captures(boards, captures)
        _, firsts, children = np.unique(board_ids(after), return_index=True, return_inverse=True)
        layers.append((~is_black(boards).any(axis=1), captures.rows, children))
        boards = after[firsts]

    lives = np.empty(0)  # the most captures that can follow; infinite if they can win
    chances = np.empty((0, KINDS_OF_PLAYER))
    for is_won, parents, children in reversed(layers):
        longest = np.where(is_won, np.inf, 0)
        np.maximum.at(longest, parents, 1 + lives[children])
        looks_good = lives[children, None] >= np.minimum(depths, longest[parents, None] - 1)
        choices = slips / np.bincount(parents)[parents, None]
        choices += (1 - slips) * looks_good / _totals(looks_good, parents, len(is_won))[parents]
        chances = is_won[:, None] + _totals(choices * chances[children], parents, len(is_won))
        lives = longest
    return chances


def _totals(values: np.ndarray, parents: np.ndarray, count: int) -> np.ndarray:
    return np.column_stack([np.bincount(parents, column, count) for column in values.T])


SIMULATIONS: dict[str, Callable[[Boards], np.ndarray]] = {"formula": by_formula, "look_ahead": by_look_ahead}


def play(boards: Boards, chances: np.ndarray, attempts: int, seed: int) -> Iterator[Chunk]:
    """Yield the columns of a log. Some players are far keener than others, and the strong ones choose hard levels."""
    random = np.random.default_rng(seed)
    fens = np.array(to_fens(boards), object)
    hardness = (-chances.mean(axis=1)).argsort().argsort() / len(boards)
    keenness = random.lognormal(0, 0.7, PLAYERS)
    for player, count in enumerate(random.multinomial(attempts, keenness / keenness.sum())):
        kind = player % KINDS_OF_PLAYER
        appeal = norm.pdf(hardness, (kind + 0.5) / KINDS_OF_PLAYER, 0.3)
        chosen = random.choice(len(boards), count, p=appeal / appeal.sum())
        yield [
            fens[chosen].tolist(),
            (random.random(count) < chances[chosen, kind]).tolist(),
            [f"player-{player}"] * count,
        ]


def write_log(path: Path, players: str, level_count: int, attempts: int, seed: int) -> None:
    boards = levels(level_count, seed)
    write_table(path, ("compoundFen", "won", "player"), play(boards, SIMULATIONS[players](boards), attempts, seed))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--players", choices=SIMULATIONS, default="formula")
    parser.add_argument("--levels", type=int, default=4500)
    parser.add_argument("--attempts", type=int, default=40_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    write_log(options.out, options.players, options.levels, options.attempts, options.seed)

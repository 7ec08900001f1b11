"""Sets players against random play, a careful player and the solver: the share of solvable levels that each wins."""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import FRESH_SEED, fresh_levels, print_table

import echochess
from echochess.data.test_sets.other_kinds import other_kinds
from echochess.game.board import Boards, Flags
from echochess.game.captures import Captures, after_captures, open_captures
from echochess.game.difficulty.exact import measure
from echochess.game.fen import parse_fens, to_fens
from echochess.game.solver.api import solve_boards
from echochess.models.player.playing import Policy, is_cleared
from echochess.pipeline.reporting.canvas import canvas, save
from echochess.pipeline.tracking.store import connected
from echochess.runtime.files import read_json

TRIES = (1, 16)
WORST_LEVELS = 8


def level_sets(count: int) -> dict[str, Boards]:
    def solvable(preset: str, levels: int) -> Boards:
        drawn = fresh_levels(levels, preset)
        return drawn.boards[drawn.labels]

    def unique(bits: int) -> Boards:
        return parse_fens(
            [level.fen for level in echochess.design(bits, unique=True, count=count, seed=FRESH_SEED)]
        ).boards

    return {
        "Endless": solvable("endless", 10 * count),
        "Daily-like": other_kinds()["daily_like"].boards,
        "Unique, 8 bits": unique(8),
        "Unique, 12 bits": unique(12),
        "`squads`": solvable("squads", count),
    }


def by_chance(boards: Boards, tries: int, is_careful: bool) -> Flags:
    """The careful player makes no capture that leaves no next one, unless it wins or all do."""
    random = np.random.default_rng(0)
    won = np.zeros(len(boards), np.bool_)
    for _ in range(tries):
        levels = np.flatnonzero(~won)
        positions = boards[levels]
        while len(levels):
            captures = open_captures(positions)
            order = random.random(len(captures.rows))
            if is_careful:
                order += ~np.isin(np.arange(len(order)), open_captures(after_captures(positions, captures)).rows)
            ranked: Captures = captures.of(np.argsort(order))
            chosen = ranked.of(np.unique(ranked.rows, return_index=True)[1])
            levels = levels[chosen.rows]
            positions = after_captures(positions, chosen)
            won[levels[is_cleared(positions)]] = True
    return won


def by_network(boards: Boards, tries: int, policy: Policy) -> Flags:
    return policy.attempts(boards, tries).won


def rows(players: dict[str, Callable[..., Flags]], sets: dict[str, Boards]) -> Iterator[list[str]]:
    for name, play in players.items():
        play(sets["`squads`"][:5], 1)  # loads the kernels
        for tries in [0] if name == "The solver" else TRIES:
            cells = []
            for boards in sets.values():
                started = time.perf_counter()
                won = play(boards, tries)
                milliseconds = (time.perf_counter() - started) / len(boards) * 1e3
                cells.append(f"{won.mean() * 100:.4g}%, {milliseconds:.2g} ms")
            yield [name, str(tries or ""), *cells]


def write_worst(path: Path, boards: Boards, policy: Policy) -> None:
    lost = boards[~policy.attempts(boards, tries=1).won]
    worst = lost[np.argsort(policy.win_chances(lost), kind="stable")[:WORST_LEVELS]]
    path.write_text("\n".join(to_fens(worst)))


def against_bits(sets: dict[str, Boards], policy: Policy) -> Iterator[list[str]]:
    """Set each level's bits for random play beside its bits for the player."""
    for name, boards in sets.items():
        random_bits = pd.Series(measure(boards).bits)
        chances = pd.Series(policy.win_chances(boards))
        medians = (f"{random_bits.median():.1f}", f"{chances.median():.1%}")
        yield [name, *medians, f"{(chances < 0.5).mean():.1%}", f"{random_bits.corr(-chances, method='spearman'):.2f}"]


def plot_curves(path: Path, bundles: list[str]) -> None:
    figure, (panel,) = canvas("Learning to play")
    for bundle in bundles:
        run_id = read_json(Path(bundle).parent / "report.json")["run_id"]
        with connected(None) as store:
            minutes, lost = (store.get_metric_history(run_id, name) for name in ("minutes", "validation_loss"))
        name = Path(bundle).resolve().parent.name
        panel.semilogy([each.value for each in minutes], [100 * each.value for each in lost], marker="o", label=name)
    panel.set(xlabel="Minutes of training on two cores", ylabel="Solvable validation levels lost at one try (%)")
    panel.yaxis.set_major_formatter("{x:g}")
    panel.yaxis.set_minor_formatter("{x:g}")
    panel.legend(frameon=False)
    save(figure, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundles", nargs="+")
    parser.add_argument("--count", type=int, default=1000, help="designed levels of each kind")
    parser.add_argument("--fooled", metavar="CSV", help="write the first player's worst levels, for `echochess show`")
    parser.add_argument("--curves", type=Path, metavar="PNG", help="draw them from the run folders of the bundles")
    options = parser.parse_args()
    players: dict[str, Callable[..., Flags]] = {
        "Random captures": partial(by_chance, is_careful=False),
        "Careful captures": partial(by_chance, is_careful=True),
    }
    for path in options.bundles:
        (player,) = echochess.load_bundle(path).scorer.players.values()
        players[f"`{path}`"] = partial(by_network, policy=player.policy)  # two runs may have one name
    players["The solver"] = lambda boards, _tries: solve_boards(boards, threads=1).solvable
    sets = level_sets(options.count)
    print_table(
        ["Player", "Tries", *(f"{name} ({len(boards):,})" for name, boards in sets.items())], rows(players, sets)
    )
    (player,) = echochess.load_bundle(options.bundles[0]).scorer.players.values()
    header = ["Levels", "Median bits", "Median `winChance`", "Under a half", "Rank correlation"]
    print_table(header, against_bits({name: boards[: options.count] for name, boards in sets.items()}, player.policy))
    if options.curves:
        plot_curves(options.curves, options.bundles)
    if options.fooled:
        write_worst(Path(options.fooled), np.concatenate([sets["Endless"], sets["Daily-like"]]), player.policy)


if __name__ == "__main__":
    main()

"""Loads every kernel before a request needs it. Compiling one takes seconds, and holds up the players' moves."""

from ..bundle.predictor import Bundle
from ..game.difficulty.sampled import may_lie_between, sample_bits
from ..game.generator import Generator
from ..game.solver.api import Budget, solve
from ..puzzles.design.batches import Designer
from ..puzzles.design.brief import Brief
from .api import inspect_level
from .picker import LevelPicker


def warm_up(bundle: Bundle | None, picker: LevelPicker) -> None:
    """Run a small example of each kind of request, to load its kernels. No level is drawn from `picker`."""
    inspect_level(bundle, LevelPicker(None, "solver", seed=0).pick(band=1).fen)
    inspect_level(bundle, "8/8/8/8/8/8/8/Bq6")
    picker.band_of(0)
    for white_pieces in (1, 2):
        generator = Generator({"4x4": 1}, white_pieces=(white_pieces, white_pieces))
        boards = generator.generate(1, seed=0)
        may_lie_between(boards[0], 0.0, 1.0)
        sample_bits(boards, tolerance=1.0, seed=0, fewest_steps=0, steps_a_win=0)
    designer = Designer(threads=1)
    list(designer.levels(Brief(2, shape="4x4"), count=2, seed=0, apart=2))
    (squad,) = designer.levels(Brief(2, shape="4x4", white_pieces=2), count=1, seed=0)
    solve(squad.fen, budget=Budget(states=1))  # only a squad that uses up its budget gets the pairing search

import numpy as np
import pytest

from echochess.errors import EchoChessError
from echochess.game import presets
from echochess.game.board import BISHOP, WHITE, has_pawn, is_white, parse_square
from echochess.game.generator import Generator
from echochess.game.shapes import shape_names
from echochess.pipeline.composing import load_config


def test_endless_levels_have_the_published_mix(levels):
    shapes = shape_names(levels.boards)
    assert [np.mean(shapes == shape) for shape in ("quad", "rectangle", "full")] == pytest.approx(
        [0.22, 0.38, 0.40], abs=0.03
    )
    assert levels.negatives / len(levels) == pytest.approx(0.12, abs=0.025)
    assert (is_white(levels.boards).sum(axis=1) == 1).all()
    assert not has_pawn(levels.boards).any()


def test_a_level_depends_only_on_its_seed_and_number():
    boards = Generator().generate(100, seed=0)
    assert (Generator().generate(40, seed=0, start=60) == boards[60:]).all()
    assert not {*map(bytes, boards)} & {*map(bytes, Generator().generate(100, seed=1))}


def test_the_carried_piece_stands_on_its_square():
    boards = Generator(piece="B", square="g2").generate(500, seed=0)
    assert (boards[:, parse_square("g2")] == WHITE + BISHOP).all()
    assert (is_white(boards).sum(axis=1) == 1).all()
    assert set(shape_names(boards)) == {"quad", "rectangle", "full"}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"square": "a1"}, "covers a1"),
        ({"piece": "Z"}, "not a piece"),
        ({"shapes": {"qaud": 1}}, "'quad'"),
        ({"black_share": (0.5, 0.2)}, "low, high"),
    ],
)
def test_impossible_settings_are_refused(settings, cause):
    with pytest.raises(EchoChessError, match=cause):
        Generator(**settings)


@pytest.mark.parametrize("name", presets.config_files("preset"))
def test_a_preset_makes_the_levels_that_its_experiment_trains_on(name):
    config = load_config(*([] if name == "endless" else [f"+experiment={name}"]))
    assert (config.generator.generate(200, seed=0) == presets.preset(name).generate(200, seed=0)).all()

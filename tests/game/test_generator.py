import numpy as np
import pytest

from echochess.errors import EchoChessError
from echochess.game import presets
from echochess.game.board import (
    BISHOP,
    BLACK,
    BOUNDARY,
    EMPTY,
    OBSTACLE,
    PAWN,
    ROOK,
    WHITE,
    has_pawn,
    is_black,
    is_squad,
    is_white,
    parse_square,
)
from echochess.game.fen import parse_fens
from echochess.game.fitted_generator import fit_generator
from echochess.game.generator import Generator
from echochess.game.shapes import board_sizes, region_codes, shape_names
from echochess.pipeline.config.composing import load_config
from echochess.runtime.files import digest

RELEASED_DIGESTS = {
    "endless": "bea31033c7cb",
    "pawns": "b09cc8e33a94",
    "large": "3bad4a85777a",
    "squads": "ac7539e96bff",
}


def kind_shares(boards):
    black = boards[is_black(boards)]
    return np.bincount(black - BLACK, minlength=6) / len(black)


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
        ({"shapes": {"9x4": 1}}, "1 to 8 files"),
        ({"shapes": {"5x5-e1": 1}}, "doesn't fit"),
        ({"kinds": "P=many"}, "not a name with a weight"),
        ({"kinds": {"P": 0}}, "one must be above 0"),
        ({"mix": {"mine": {"knds": "P"}}}, "mix.mine: unknown key 'knds'. Did you mean 'kinds'"),
        ({"mix": {"mine": {"black_fill": [0, 2]}}}, "mix.mine: black_fill must be"),
        ({"black_share": (0.5, 0.2)}, "low, high"),
    ],
)
def test_impossible_settings_are_refused(settings, cause):
    with pytest.raises(EchoChessError, match=cause):
        Generator(**settings)


@pytest.mark.parametrize("name", RELEASED_DIGESTS)
def test_a_preset_makes_the_levels_that_its_experiment_trains_on(name):
    config = load_config(f"+experiment={'post' if name == 'endless' else name}")
    assert (config.generator.generate(200, seed=0) == presets.preset(name).generate(200, seed=0)).all()


def test_old_seeds_keep_their_levels():
    found = {name: digest(presets.preset(name).generate(1000, seed=3))[:12] for name in RELEASED_DIGESTS}
    assert found == RELEASED_DIGESTS


@pytest.mark.parametrize(
    ("shape", "corners"), [("4x4", "c3 f6"), ("5×3", "b3 f5"), ("8X8", "a1 h8"), ("1x2", "d4 d5"), ("2x5-g4", "g4 h8")]
)
def test_any_board_is_files_by_ranks(shape, corners):
    boards = Generator({shape: 1}, white_pieces=(1, 3)).generate(50, seed=0)
    (squares,) = {tuple(np.flatnonzero(board != BOUNDARY)) for board in boards}
    assert [squares[0], squares[-1]] == list(map(parse_square, corners.split()))
    assert is_black(boards).any(axis=1).all()


@pytest.mark.parametrize("kinds", ["P=6, N=3,q", {"P": 0.6, "N": 0.3, "Q": 0.1, "K": 0}, "PPPPPPNNNQ"])
def test_kinds_are_drawn_by_their_weights(kinds):
    assert kind_shares(Generator(kinds=kinds).generate(2000, seed=0)) == pytest.approx(
        [0.6, 0.3, 0, 0, 0.1, 0], abs=0.015
    )


def test_a_spread_gives_each_level_its_own_blend_of_kinds():
    def rooks(spread):
        boards = Generator({"frame": 1}, kinds="NR", kind_spread=spread).generate(2000, seed=0)
        return (boards == BLACK + ROOK).sum(axis=1) / is_black(boards).sum(axis=1)

    assert rooks(1).mean() == pytest.approx(0.5, abs=0.02)
    assert rooks(1).std() > 2.5 * rooks(0).std()


def test_daily_has_the_live_games_boards_and_pieces():
    boards = presets.preset("daily").generate(20_000, seed=0)
    sizes = board_sizes(boards)
    assert [np.mean(sizes == size) for size in ("4x4", "6x6", "8x8")] == pytest.approx([0.75, 0.21, 0.04], abs=0.01)
    assert is_squad(boards).mean() == pytest.approx(presets.preset("daily").squad_share, abs=0.005)
    assert kind_shares(boards) == pytest.approx([0.25, 0.2, 0.2, 0.2, 0.07, 0.07], abs=0.01)
    small = boards[sizes == "4x4"]
    for cells, percentiles in ((is_black(small), [6, 8, 11]), (small == OBSTACLE, [2, 4, 6])):
        assert np.percentile(cells.sum(axis=1), [10, 50, 90]).tolist() == percentiles


def test_broad_has_every_board_from_3x3_up_and_squads():
    boards = presets.preset("broad").generate(20_000, seed=0)
    assert len(set(board_sizes(boards))) == 36
    assert is_squad(boards).any()


def test_another_shape_keeps_the_parts_of_a_mix_that_have_it():
    daily = presets.preset("daily")
    assert list(daily.on_boards({"6x6": 1}).mix) == ["medium", "medium_squads"]
    assert set(board_sizes(daily.on_boards({"5x5": 1}).generate(100, seed=0))) == {"5x5"}
    assert set(board_sizes(daily.starting_with("R", "a1").generate(100, seed=0))) == {"8x8"}


@pytest.mark.parametrize("name", ["endless", "daily"])
def test_a_fitted_generator_makes_levels_like_the_ones_it_was_fitted_to(name):
    original = presets.preset(name)
    fitted = fit_generator(original.generate(3000, seed=0))
    ours, theirs = (generator.generate(30_000, seed=1) for generator in (fitted, original))
    assert set(region_codes(ours)) == set(region_codes(theirs))
    for counted in (is_black, is_white, lambda cells: cells == OBSTACLE, lambda cells: cells == EMPTY):
        counts = [counted(boards).sum(axis=1) for boards in (ours, theirs)]
        assert [counts[0].mean(), counts[0].std()] == pytest.approx([counts[1].mean(), counts[1].std()], rel=0.12)
    assert kind_shares(ours) == pytest.approx(kind_shares(theirs), abs=0.01)


def test_the_generator_and_the_designer_take_shapes_and_weights_from_the_command_line(cli):
    for command in (("generate",), ("generate", "--preset", "broad"), ("design", "--bits", 3)):
        rows = cli(*command, "--count", 30, "--shape", "5x4", "--kinds", "P=1,R=8,B=2").rows
        boards = parse_fens([row["compoundFen"] for row in rows]).boards
        assert set(board_sizes(boards)) == {"5x4"}
        assert np.argsort(kind_shares(boards))[-3:].tolist() == [PAWN, BISHOP, ROOK]

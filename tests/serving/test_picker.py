import itertools

import numpy as np
import pytest

from echochess import LevelPicker, next_level
from echochess.errors import ConfigError, NoLevelError
from echochess.game import rules
from echochess.game.difficulty.exact import measure
from echochess.game.fen import parse_fens
from echochess.game.generator import Generator
from echochess.game.shapes import shape_names
from echochess.serving.picker import BANDS
from tests.support import grid


def test_every_start_gets_a_level_that_replays_in_the_band_asked_for(bundle):
    picker = LevelPicker(bundle, seed=0)
    for (piece, file, rank), band in zip(itertools.product("NBRQK", "bcdefg", "234567"), itertools.cycle(BANDS)):
        pick = picker.pick(piece, file + rank, band)
        assert rules.wins(grid(pick.fen), pick.moves)
        assert grid(pick.fen)[rules.squares_of(pick.moves[0])[0]] == piece
        assert pick.moves[0][:2] == file + rank
        assert picker.band_of(pick.difficulty) == band


def test_levels_keep_the_generators_variety_and_fall_into_thirds(bundle):
    picker = LevelPicker(bundle, seed=0)
    picks = [picker.pick() for _ in range(600)]
    shapes = shape_names(parse_fens([pick.fen for pick in picks]).boards)
    assert [np.mean(shapes == shape) for shape in ("quad", "rectangle", "full")] == pytest.approx(
        [0.22, 0.38, 0.4], abs=0.05
    )
    bands = [picker.band_of(pick.difficulty) for pick in picks]
    assert [bands.count(band) / 600 for band in BANDS] == pytest.approx([1 / 3] * 3, abs=0.07)
    assert next_level(bundle, seed=0).fen == picks[0].fen


@pytest.mark.parametrize("band", [None, *BANDS])
def test_a_dealt_squad_has_the_difficulty_that_solve_gives_it(band):
    squads = Generator({"4x4": 1}, black_share=(0.3, 0.4), white_pieces=(2, 2), kinds="PNBRQK")
    picker = LevelPicker(None, "solver", seed=0, generator=squads)
    picks = [picker.pick(band=band) for _ in range(8)]
    exact = measure(parse_fens([pick.fen for pick in picks]).boards).bits
    assert [pick.difficulty for pick in picks] == pytest.approx(exact, abs=0.5)


def test_squads_too_large_to_rate_are_dealt_without_a_difficulty():
    picker = LevelPicker(None, "solver", seed=0, generator=Generator({"4x4": 1}, white_pieces=(4, 4)))
    pick = picker.pick()
    assert (pick.difficulty, rules.wins(grid(pick.fen), pick.moves)) == (None, True)
    with pytest.raises(NoLevelError, match="too large to rate"):
        picker.pick(band="hard")


def test_a_small_supply_is_never_repeated_and_then_runs_out():
    one_rook = Generator({"quad": 1}, obstacle_share=(0, 0), black_share=(0, 0), kinds="R")
    picker = LevelPicker(None, "solver", seed=0, generator=one_rook)
    assert len({picker.pick("R", "b2").fen for _ in range(8)}) == 8
    with pytest.raises(NoLevelError, match="for a rook on b2"):
        picker.pick("R", "b2")


def test_the_posts_strategy_takes_the_top_score(bundle):
    picker = LevelPicker(bundle, "post", seed=0)
    pick = picker.pick()
    assert bundle.predict([pick.fen])["score"][0] == pytest.approx(bundle.judge(pick.candidates).decision.score.max())
    with pytest.raises(ConfigError, match="difficulty"):
        picker.pick(band="hard")


@pytest.mark.parametrize(("bits", "is_generated"), [(0, True), (1.5, True), (8, False)])
def test_a_number_of_bits_is_met_exactly_and_only_high_ones_are_designed(bundle, bits, is_generated):
    picker = LevelPicker(bundle, seed=0)
    picks = [picker.pick("B", "d4", bits) for _ in range(5)]
    exact = measure(parse_fens([pick.fen for pick in picks]).boards).bits
    assert [pick.difficulty for pick in picks] == pytest.approx(exact)
    assert ((bits <= exact) & (exact < bits + 1)).all()
    assert all(rules.wins(grid(pick.fen), pick.moves) and pick.moves[0][:2] == "d4" for pick in picks)
    assert any(len(pick.candidates) > 1 for pick in picks) == is_generated
    assert next_level(bundle, "B", "d4", str(bits), seed=0).fen == picks[0].fen

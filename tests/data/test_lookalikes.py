import numpy as np
import pytest

from echochess import design
from echochess.data.lookalikes import MOST_EDITS, Lookalikes
from echochess.data.test_sets.other_kinds import other_kinds
from echochess.game.board import BOUNDARY, is_black, is_white
from echochess.game.fen import parse_fen, parse_fens
from echochess.game.generator import Generator
from echochess.game.presets import preset
from echochess.game.solver.api import solve_boards
from echochess.game.symmetry import family_keys
from echochess.game.variants.rule_set import STANDARD
from echochess.pipeline.evaluation.resemblance import choose_lookalikes, compare_levels, resemblance_warning

ROWS = preset("broad").generate(300, seed=0)


def with_their_rows(source):
    row_of_family = {family: row for row, family in enumerate(family_keys(ROWS))}
    return source.generate(3000, seed=0), [row_of_family[family] for family in source.origins(3000, seed=0)]


def test_a_shuffle_keeps_its_rows_board_and_cells():
    boards, origins = with_their_rows(Lookalikes(ROWS))
    assert ((boards == BOUNDARY) == (ROWS[origins] == BOUNDARY)).all()
    assert (np.sort(boards) == np.sort(ROWS[origins])).all()
    assert (boards != ROWS[origins]).any(axis=1).all()
    assert len(set(origins)) == len(ROWS)


def test_every_arrangement_is_as_likely_as_any_other():
    row = parse_fen("XXXXXXXX/XXXXXXXX/XXXXXXXX/XXXXXXXX/XXXXXXXX/XXXXXXXX/x1XXXXXX/RqXXXXXX")
    _, counts = np.unique(Lookalikes(row[None]).generate(46_000, seed=0), axis=0, return_counts=True)
    assert counts == pytest.approx([2000] * 23, rel=0.1)


def test_an_edit_stays_near_its_row_and_playable():
    boards, origins = with_their_rows(Lookalikes(ROWS, edit_share=1))
    assert set((boards != ROWS[origins]).sum(axis=1)) == set(range(1, 2 * MOST_EDITS + 1))
    assert ((boards == BOUNDARY) == (ROWS[origins] == BOUNDARY)).all()
    assert (is_white(boards).sum(axis=1) == is_white(ROWS[origins]).sum(axis=1)).all()
    assert is_black(boards).any(axis=1).all()


def test_a_level_depends_only_on_the_rows_the_seed_and_its_number():
    source = Lookalikes(ROWS, edit_share=0.5)
    assert (source.generate(40, seed=0, start=60) == source.generate(100, seed=0)[60:]).all()
    assert (source.generate(40, seed=1) != source.generate(40, seed=0)).any(axis=1).all()
    changed = np.concatenate([ROWS[:150], ROWS[:1], ROWS[151:]])
    assert repr(Lookalikes(changed, 0.5)) != repr(source)  # saved shards are keyed by it


@pytest.mark.parametrize("name", ["endless", "daily"])
@pytest.mark.parametrize("only_solvable", [False, True])
def test_a_generated_file_gets_shuffles_and_no_warning(name, only_solvable):
    rows = preset(name).generate(1500, seed=3)
    rows = rows[is_white(rows).sum(axis=1) == 1]
    if only_solvable:
        rows = rows[solve_boards(rows).solvable]
    source, comparisons = choose_lookalikes(rows, STANDARD)
    assert len(comparisons) >= 8
    assert (source.edit_share, resemblance_warning(comparisons)) == (0, "")


def test_designed_levels_get_edits_and_shuffles_of_them_are_warned_of():
    rows = parse_fens([level.fen for level in design(6, count=60, shape="4x4")]).boards
    assert choose_lookalikes(rows, STANDARD)[0].edit_share > 0.5
    assert "bits of a solvable level" in resemblance_warning(choose_lookalikes(rows, STANDARD, "shuffles")[1])


def test_the_generators_levels_are_told_from_a_file_with_pawns():
    assert "black pawns" in resemblance_warning(
        compare_levels(preset("pawns").generate(500, seed=0), Generator(), STANDARD)
    )


def test_the_probe_sets_are_what_their_names_say():
    sets = other_kinds()
    assert (len(sets["daily_like"]), sets["daily_like"].negatives) == (400, 0)
    assert all(0 < levels.negatives < len(levels) for name, levels in sets.items() if name != "daily_like")
    assert (
        is_black(sets["mid_play"].boards).sum(axis=1).mean()
        < is_black(sets["daily_like"].boards).sum(axis=1).mean() - 1
    )
    assert (is_white(sets["mid_play"].boards).sum(axis=1) == 1).all()
    assert (is_white(sets["squads"].boards).sum(axis=1) > 1).all()
    assert (sets["large"].boards != BOUNDARY).all()

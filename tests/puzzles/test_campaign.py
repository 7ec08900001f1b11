import itertools
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from echochess import review
from echochess.errors import DataError
from echochess.game import rules
from echochess.game.board import SQUARE_NAMES
from echochess.game.difficulty.exact import measure
from echochess.game.fen import parse_fens
from echochess.game.solver.api import solve_boards
from echochess.puzzles.campaign.building import build_campaign
from echochess.puzzles.campaign.file import load_campaign
from echochess.puzzles.campaign.plan import Chapter, read_plan
from tests.support import CLASSIC_7, WALLED_ROOK, grid, squares_apart

PLAN = """
name: 1.10
chapters:
  - {name: No, levels: 2, bits: [0, 2], kinds: [R, B], uses: b}
  - {name: "$x_^$ <é>", levels: 3, bits: 1 – 3, uses: N, moves: 5-9}
"""


@pytest.mark.slow
def test_the_default_campaign_teaches_the_game(cli):
    assert "Squads: 10 levels" in cli("campaign", "--out", "campaign.json").messages
    levels = json.loads(Path("campaign.json").read_text())["levels"]
    boards = parse_fens([level["compoundFen"] for level in levels]).boards
    grids = list(map(rules.grid_of, boards))
    assert len(levels) == 60
    for level, cells, bits, best in zip(
        levels, grids, measure(boards).bits, solve_boards(boards, shortest=True), strict=True
    ):
        assert rules.wins(cells, level["moves"])
        assert len(level["moves"]) == len(best.moves)
        assert level["range"][0] <= bits < level["range"][1]
        movers = {
            before[rules.squares_of(move)[0]]
            for before, move in zip(rules.replay(cells, level["moves"]), level["moves"], strict=False)
        }
        assert level["piece"] in movers or level["chapter"] == "Squads"
    assert min(itertools.starmap(squares_apart, itertools.combinations(grids[:18], 2))) > 3

    chapters = [list(group) for _, group in itertools.groupby(levels, lambda level: level["chapter"])]
    kinds = [set("".join(grid(level["compoundFen"]) for level in chapter).upper()) - set(".X") for chapter in chapters]
    assert [sorted(new - old) for old, new in itertools.pairwise(kinds)] == [["N"], ["K"], ["Q"], ["P"], []]
    falls = np.flatnonzero(np.diff([level["difficulty"] for level in levels]) < 0) + 1
    assert falls.tolist() == np.cumsum(list(map(len, chapters)))[:-1].tolist()
    reviews = [review(level["compoundFen"]) for level in levels if level["difficulty"] >= 2]
    untidy = [found for found in reviews if {grid(found.fen)[SQUARE_NAMES.index(at)] for at in found.needless} - {"x"}]
    assert len(untidy) < len(reviews) / 10
    assert all("k" in grid(level["compoundFen"]) for level in chapters[2])
    assert Path("campaign.png").read_bytes().startswith(b"\x89PNG")
    assert [row["status"] for row in cli("solve", "campaign.json").rows] == ["solvable"] * 60


def test_a_plan_keeps_its_text_and_a_seed_its_levels(cli):
    Path("plan.yaml").write_text(PLAN, encoding="utf-16")
    assert cli("campaign", "--plan", "plan.yaml", "--seed", 1, "--threads", 1).error is None
    campaign = load_campaign("campaign.json")
    assert [campaign.name, *(level.chapter for level in campaign.levels)] == ["1.10", *["No"] * 2, *["$x_^$ <é>"] * 3]
    assert build_campaign(read_plan("plan.yaml"), seed=1, threads=3) == campaign
    assert build_campaign(read_plan("plan.yaml"), seed=2).levels != campaign.levels


def chapters_with(middle):
    """The levels of each of three chapters, when the middle one has these further keys."""
    first, last = "{name: a, levels: 3, bits: 0-2, kinds: RB}", "{name: c, levels: 3, bits: 2-3, uses: K}"
    Path("plan.yaml").write_text(f"chapters: [{first}, {{name: b, bits: 1-3, uses: N, {middle}}}, {last}]")
    levels = build_campaign(read_plan("plan.yaml")).levels
    return [[level.compound_fen for level in levels if level.chapter == name] for name in "abc"]


def test_an_edit_to_a_plan_changes_only_what_it_names():
    first, middle, last = chapters_with("levels: 4")
    edits = ("levels: 5", "levels: 4, redraw: 2", f"levels: 4, own: {CLASSIC_7}", f"levels: 6, pin: {middle[1]}")
    plans = list(map(chapters_with, edits))
    assert all(chapters[::2] == [first, last] for chapters in plans)
    longer, redrawn, with_own, pinned = (set(chapters[1]) for chapters in plans)
    assert len(longer) == 5
    assert (set(middle) - redrawn, len(redrawn)) == ({middle[1]}, 4)
    assert with_own == {*middle, CLASSIC_7}
    assert (middle[1] in pinned, len(pinned)) == (True, 6)
    (liked,) = redrawn - set(middle)
    assert set(chapters_with(f"levels: 4, redraw: 2, pin: {liked}")[1]) == redrawn


def test_an_edit_leaves_alone_the_chapters_that_differ_only_in_name():
    def levels_by_chapter(*sizes):
        chapters = [
            {"name": name, "levels": size, "bits": "1-2", "shape": "5x4"}
            for name, size in zip("abcd", sizes, strict=True)
        ]
        Path("plan.yaml").write_text(json.dumps({"chapters": chapters}))
        levels = build_campaign(read_plan("plan.yaml")).levels
        return {name: [level.compound_fen for level in levels if level.chapter == name] for name in "abcd"}

    before = levels_by_chapter(2, 1, 2, 2)
    after = levels_by_chapter(2, 2, 2, 2)
    assert [name for name in before if before[name] != after[name]] == ["b"]


@pytest.mark.parametrize(
    ("second", "depends_on_its_name"),
    [("bits: 1-2", True), ("bits: 1.5-3", True), ("bits: 2-3", False), ("bits: 1-2, pieces: 3-5", False)],
)
def test_only_a_chapter_that_is_like_an_earlier_one_depends_on_its_name(second, depends_on_its_name):
    def fens(name):
        Path("plan.yaml").write_text(
            f"chapters: [{{name: a, levels: 1, bits: 1-2}}, {{name: {name}, levels: 1, {second}}}]"
        )
        return [level.compound_fen for level in build_campaign(read_plan("plan.yaml")).levels]

    assert (fens("b") != fens("c")) == depends_on_its_name


def test_too_large_a_plan_is_refused_before_any_level_is_planned(cli, monkeypatch):
    chapters = [{"name": f"week {number}", "levels": 1000, "bits": "1-3"} for number in range(200)]
    Path("plan.yaml").write_text(json.dumps({"chapters": chapters}))
    monkeypatch.setattr(Chapter, "slots", lambda *_: pytest.fail("a chapter's levels were planned"))
    assert "1 to 1,000 levels, not 200,000" in cli("campaign", "--plan", "plan.yaml").error


def test_control_characters_in_names_leave_the_sheet_well_formed(cli):
    Path("plan.yaml").write_text(r'{name: "A\0B\uFFFF", chapters: [{name: "Bell\a<&\e>", levels: 1, bits: 0-1}]}')
    assert cli("campaign", "--plan", "plan.yaml", "--sheet", "sheet.svg").error is None
    text = "".join(ElementTree.parse("sheet.svg").getroot().itertext())
    assert "A B" in text
    assert "Bell <& >: 1 level" in text


@pytest.mark.parametrize(
    ("typed", "kinds"),
    [
        ("R B", "RB"),
        ("[rook, Knights]", "RN"),
        ("king", "K"),
        ("[P=3, N=2]", "P=3,N=2"),
        ("{pawn: 3, N: 2}", "P=3,N=2"),
    ],
)
def test_kinds_are_read_as_people_type_them(typed, kinds):
    Path("plan.yaml").write_text(f"chapters:\n- name: a\n  bits: 1\n  kinds: {typed}")
    assert read_plan("plan.yaml").chapters[0].kinds == kinds


def test_a_chapter_can_take_the_keys_of_another():
    Path("plan.yaml").write_text(
        "chapters:\n- &a {name: a, bits: 1, shape: 5x5}\n- &b {<<: *a, name: b, bits: 2}\n- {<<: *b, name: c}"
    )
    chapters = [(chapter.name, chapter.bits, chapter.shape) for chapter in read_plan("plan.yaml").chapters]
    assert chapters == [("a", "1", "5x5"), ("b", "2", "5x5"), ("c", "2", "5x5")]


@pytest.mark.parametrize(
    ("flag", "path"), [("--out", "file/levels.json"), ("--out", "folder.json"), ("--sheet", "file/sheet.png")]
)
def test_a_file_that_cannot_be_written_is_refused_before_any_level_is_designed(cli, flag, path):
    Path("plan.yaml").write_text("chapters: [{name: impossible, bits: 9, shape: 2x2, levels: 1}]")
    Path("file").touch()
    Path("folder.json").mkdir()
    assert f"can't write {path}" in cli("campaign", "--plan", "plan.yaml", flag, path).error


def test_a_campaign_is_replaced_until_somebody_edits_it(cli):
    assert cli("campaign", "--count", 1).error is None
    assert cli("campaign", "--count", 2).error is None
    edited = Path("campaign.json").read_text().replace("Knights", "Horses")
    Path("campaign.json").write_text(edited)
    assert "--force" in cli("campaign", "--count", 2).error
    assert Path("campaign.json").read_text() == edited
    assert cli("campaign", "--count", 1, "--force").error is None
    assert len(load_campaign("campaign.json").levels) == 1


@pytest.mark.slow
def test_no_two_levels_of_a_cramped_plan_are_near_copies():
    Path("plan.yaml").write_text(
        "chapters: [{name: a, bits: 0-0.5, shape: 3x3, pieces: 2, kinds: R, obstacles: 1-3, levels: 7}]"
    )
    grids = [grid(level.compound_fen) for level in build_campaign(read_plan("plan.yaml")).levels]
    assert min(itertools.starmap(squares_apart, itertools.combinations(grids, 2))) > 3


@pytest.mark.parametrize(("count", "sizes"), [(2, [1, 1]), (7, [1, 1, 1, 1, 2, 1]), (30, [4, 5, 5, 5, 6, 5])])
def test_a_count_scales_the_chapters(count, sizes):
    assert [chapter.levels for chapter in read_plan().scaled(count).chapters] == sizes


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ("", "expected keys with values"),
        ("chapters: [", "line 1: this is not valid YAML"),
        ("chapters: [{name: a, bits: 1, level: 3}]", "chapter 1: unknown key 'level'. Did you mean 'levels'?"),
        ("chapters: [{name: a}]", "chapter 1 (a): bits is missing"),
        ("chapters: [{name: a, bits: 1, bits: 2}]", "'bits' is given twice"),
        ("chapters: [{<<: a, name: b, bits: 1}]", "line 1: this is not valid YAML"),
        ("chapters: [{name: a, bits: 3-1}]", "chapter 1 (a): bits must run upwards"),
        ("chapters:\n- name: a\n  bits: 1,5", "decimal point"),
        ("chapters: [{name: a, bits: 1, uses: horse}]", "'horse' is not a piece"),
        ("chapters: [{name: a, bits: 1}, {name: a, bits: 2}]", "chapter 2 (a): an earlier chapter has the same name"),
        ("chapters: [{name: a, bits: 1, levels: 1000}, {name: b, bits: 1}]", "1 to 1,000 levels, not 1,010"),
        (f"chapters: [{{name: a, levels: 0, own: {WALLED_ROOK}}}]", "is unsolvable; `echochess review` says why"),
        ("chapters: [{name: a, win_rate: 0.3-0.5}]", "needs the --bundle"),
        ("chapters: [{name: a, bits: 9, shape: 2x2, levels: 1}]", "chapter 1 (a): found no 2x2 level"),
    ],
)
def test_a_bad_plan_names_its_fault_and_writes_nothing(cli, plan, cause):
    Path("plan.yaml").write_text(plan)
    assert cause in cli("campaign", "--plan", "plan.yaml").error
    assert [path.name for path in Path().iterdir()] == ["plan.yaml"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"formatVersion": 2}, "needs a newer echochess"),
        ({"levels": [{"compoundFen": "8/8/8/8/8/8/8/Kq6"}]}, "level 1: moves: Field required"),
        ({"levels": [{"compoundFen": "8/8/8/8/8/8/8/Kq6", "moves": "a1a2 a2a1"}]}, "level 1: its moves don't win"),
        ([], "not a campaign"),
    ],
)
def test_a_bad_campaign_file_is_refused(content, cause):
    Path("campaign.json").write_text(json.dumps(content))
    with pytest.raises(DataError, match=cause):
        load_campaign("campaign.json")

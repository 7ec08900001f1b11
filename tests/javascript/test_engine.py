"""The JavaScript engine, in real Node, against Python's rules and solver."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import echochess
from echochess.data.labelling import Labeller
from echochess.data.levels import Levels
from echochess.game import presets, rules
from echochess.game.fen import to_fens
from echochess.game.solver.api import solve_boards
from tests.javascript.node import ENGINE, in_node
from tests.serving.browsing import static_site
from tests.support import CLASSIC_7, LOST_POCKET, ROOT, WALLED_ROOK, grid, shell, small_boards

pytestmark = pytest.mark.skipif(not shutil.which("npm"), reason="no Node on PATH")


def small_levels():
    return np.concatenate([small_boards(400, seed=whites, whites=whites) for whites in (1, 2, 3, 5)])


def test_the_rules_are_pythons():
    fens = to_fens(small_levels())
    moves_and_results = (
        "(fen) => engine.legalMoves(fen).map((move) => [move, engine.parse(engine.play(fen, move)).join('')])"
    )
    for cells, found in zip(map(grid, fens), in_node(moves_and_results, fens), strict=True):
        assert dict(found) == {move: rules.play(cells, move) for move in rules.legal_moves(cells)}


def labelled(kind):
    if kind == "small":
        return Levels(small_levels(), solve_boards(small_levels()).solvable)
    return Levels.concatenate(
        Labeller().generate(presets.preset(kind), 150 if kind in ("squads", "large") else 700, seed=0)
    )


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["small", "endless", "daily", "broad", "pawns", "squads", "large"])
def test_the_verdicts_are_pythons_and_every_solution_replays(kind):
    levels = labelled(kind)
    fens = to_fens(levels.boards)
    answers = in_node("engine.solve", fens)
    assert [answer["status"] for answer in answers] == np.where(levels.labels, "solvable", "unsolvable").tolist()
    assert [
        rules.wins(grid(fen), answer["moves"]) for fen, answer in zip(fens, answers, strict=True)
    ] == levels.labels.tolist()


def test_a_small_budget_gives_unknown_and_never_a_wrong_verdict():
    levels = labelled("small")
    statuses = np.array(in_node("(fen) => engine.solve(fen, { states: 25 }).status", to_fens(levels.boards)))
    assert set(statuses[levels.labels]) == {"solvable", "unknown"}
    assert set(statuses[~levels.labels]) == {"unsolvable", "unknown"}


@pytest.mark.slow
def test_one_hint_after_another_wins_in_the_fewest_moves():
    designed = [
        level.fen for whites in (1, 2) for level in echochess.design(4, shape="5x5", white_pieces=whites, count=10)
    ]
    small = labelled("small")
    fens = [*designed, *to_fens(small.boards[small.labels])]
    follow = """(fen) => {
        const moves = [];
        for (let move; moves.length < 200 && (move = engine.hint(fen)); fen = engine.play(fen, move)) moves.push(move);
        return moves;
    }"""
    followed = in_node(follow, fens)
    assert all(map(rules.wins, map(grid, fens), followed))
    fewest = [len(solution.moves) for solution in echochess.solve_many(designed, shortest=True)]
    assert list(map(len, followed[: len(designed)])) == fewest


def test_the_fewest_moves_are_pythons():
    boards = np.concatenate([small_boards(300, seed=whites, whites=whites) for whites in (1, 2)])
    found = in_node("(fen) => engine.solve(fen, { shortest: true }).moves.length", to_fens(boards))
    assert found == [len(solution.moves) for solution in solve_boards(boards, shortest=True)]


@pytest.mark.slow
def test_the_packed_engine_has_types_that_hold_under_strict():
    compiler = ENGINE.with_name("node_modules") / ".bin/tsc"
    if not compiler.exists():
        pytest.skip("run `npm install` in examples/javascript")
    (names,) = in_node("() => Object.keys(engine).join()", [0])
    Path("package.json").write_text("{}")
    Path("game.mts").write_text(f"""
        import {{ {names} }} from "echochess";
        const moves: string[] = solve("{CLASSIC_7}", {{ shortest: true }}).moves;
        // @ts-expect-error: a hint may be null
        const move: string = hint("{CLASSIC_7}");
    """)
    result = shell(f"npm install $(npm pack --silent {ENGINE.parent}); {compiler} --strict --module nodenext game.mts")
    assert result.returncode == 0, result.stdout + result.stderr


def test_lost_won_and_malformed_positions():
    fens = [CLASSIC_7, WALLED_ROOK, LOST_POCKET, "8/8/8/8/8/8/8/K7"]
    found = in_node("(fen) => [engine.canBeWon(fen), engine.isWon(fen), engine.hint(fen) !== null]", fens)
    assert found == [[True, False, True], [False, False, False], [False, False, False], [True, True, False]]
    malformed = ["", "8/8", "8/8/8/8/8/8/8/kq6", "8/8/8/8/8/8/8/Kq7", "8/8/8/8/8/8/8/Kz6", "8/8/8/8/8/8/8/Kq6 b", None]
    assert {(answer["status"], bool(answer["error"])) for answer in in_node("engine.solve", malformed)} == {
        ("invalid", True)
    }


@pytest.mark.slow
def test_the_manual_goes_from_a_plan_to_a_hint_in_a_page(chromium):
    page = (ROOT / "docs/campaign.md").read_text()
    for name, text in re.findall(r'```\w+ title="([^"]+)"\n(.*?)```', page, re.DOTALL):
        Path(name).write_text(text)
    Path("package.json").write_text("{}")
    commands = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).replace("path/to/echochess", str(ROOT))
    result = shell(re.sub(r".*(serve|http\.server).*", "", commands))
    assert result.returncode == 0, result.stderr
    assert sorted(path.name for path in Path("node_modules").glob("[!.]*")) == ["echochess"]
    assert ENGINE.stat().st_size < 25_000

    fen = json.loads(Path("campaign.json").read_text())["levels"][0]["compoundFen"]
    code = f"import {{ hint }} from 'echochess'; console.log(hint({fen!r}))"
    move = subprocess.check_output(["node", "--input-type=module", "--eval", code], text=True).strip()
    with static_site(Path.cwd()) as address, chromium.new_page() as browser:
        browser.goto(address)
        expect(browser.locator("#hint")).to_have_text(f"Try {move}")

import sqlite3
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from echochess import LevelPicker, review, solve, solve_many
from echochess.errors import LevelError
from echochess.game.board import SQUARE_NAMES, has_pawn, is_squad
from echochess.game.difficulty import difficulty
from echochess.game.difficulty.exact import measure
from echochess.game.fen import parse_fens
from echochess.game.shapes import board_sizes
from echochess.game.solver.api import solve_boards
from echochess.pipeline.config.composing import load_config
from echochess.pipeline.runner import run
from echochess.puzzles.campaign.file import Campaign
from echochess.serving.play import daily, scoring
from echochess.serving.play.classic import classic_levels
from echochess.serving.play.database import Database, UnknownGameError
from echochess.serving.play.referee import Referee, RefusedError
from echochess.serving.play.state import Level
from tests.support import WALLED_ROOK, grid

DAY = 24 * 3600


@pytest.fixture
def table(bundle):
    table = SimpleNamespace(database=Database(Path("echochess.db")), now=0.0)
    table.referee = Referee(LevelPicker(bundle, seed=0), table.database, lambda: table.now)
    table.win = lambda game: table.referee.win(game, game.level.id, solve(game.level.fen, shortest=True).moves)
    table.reloaded = lambda game: table.referee.act(game.id, lambda stored: stored)
    return table


def test_classic_has_fifteen_levels_that_get_harder():
    boards = parse_fens([level.fen for level in classic_levels()]).boards
    solutions = solve_boards(boards, shortest=True)
    assert [len(solution.moves) for solution in solutions] == [level.fewest_moves for level in classic_levels()]
    bits = difficulty(boards, solutions, width=4096).bits.tolist()
    assert bits[:-1] == sorted(set(bits[:-1]))
    assert bits[-1] > 7  # the only squad of three
    assert has_pawn(boards).tolist() == [False] * 7 + [True] * 8
    assert is_squad(boards).tolist() == [False] * 11 + [True] * 4


def test_scoring_follows_the_published_formulas():
    assert scoring.capture_points(3, "Npnbrqk", "K......") == 3 * 300
    assert scoring.solve_bonus(7, 15) == 7235  # 9,800 × 0.7386 is 7,237.98, which is floored first
    assert scoring.finish_bonus(1000, 100) == 200


def test_only_a_game_that_wins_every_level_finishes_classic_and_a_hint_costs_the_bonus(table):
    game = table.referee.start("classic", 14)
    assert len(table.referee.hint(game, game.level.id, []).moves) == game.level.fewest_moves
    hinted, last = table.win(game), table.win(game)
    assert (hinted.bonus, last.bonus, last.finish_bonus) == (0, scoring.solve_bonus(15, game.level.fewest_moves), 0)
    assert (game.ending, game.score) == ("won", hinted.captures + sum(last))

    game = table.referee.start("classic")
    table.now = 200
    *_, last = [table.win(game) for _ in range(15)]
    assert last.finish_bonus == int((game.score - last.finish_bonus) * 0.15) > 0


def test_a_campaign_has_its_own_games_and_leaderboard(table):
    campaign = Campaign(levels=[{"compoundFen": "8/8/8/8/8/8/8/Kq6", "moves": ["a1b1"]}])
    referee = Referee(None, table.database, lambda: table.now, campaign)
    game = referee.start("classic")
    referee.win(game, game.level.id, ["a1b1"])
    referee.sign(game, "done")
    assert (table.database.leaderboard("classic"), len(table.database.leaderboard(game.league))) == ([], 1)
    with pytest.raises(UnknownGameError, match="not the ones"):
        table.reloaded(game)


def test_endless_opens_with_short_levels_and_an_abandoned_game_leaves_no_label(table):
    games = [table.referee.start("endless") for _ in range(60)]
    assert max(len(solve(game.level.fen, shortest=True).moves) for game in games) <= 6
    assert table.database.labels() == []


def test_endless_keeps_the_clock_and_climbs(table):
    game, dealt = table.referee.start("endless"), []
    for _ in range(14):
        table.now += 4
        dealt.append(int(game.level.bits) if game.level.bits else game.level.band)
        assert table.win(game).seconds == 4
        assert grid(game.level.fen)[SQUARE_NAMES.index(game.carried[1])] == game.carried[0]
    assert dealt == ["easy"] * 3 + ["medium"] * 3 + ["hard"] * 3 + [3, 3, 4, 4, 5]
    table.now += 100
    with pytest.raises(RefusedError, match="time is up"):
        table.referee.act(game.id, table.win)


def test_a_level_that_was_cleared_in_time_can_be_claimed_late(table):
    game = table.referee.start("endless")
    table.referee.position(game, game.level.id, solve(game.level.fen).moves)
    table.now += 200
    assert table.referee.act(game.id, table.win).bonus > 0
    assert table.reloaded(game).ending == "timed_out"


def test_only_a_players_first_result_on_its_own_day_is_ranked(table):
    referee = table.referee
    idle, first, rival, late = (referee.start("daily", player=name) for name in ("a", "a", "b", "c"))
    assert first.level.fen == rival.level.fen
    with pytest.raises(RefusedError, match="has ended"):
        referee.best_solution(first)
    assert table.win(first).bonus == 1000
    referee.give_up(rival)
    assert len(referee.best_solution(rival)) == rival.level.fewest_moves
    after_giving_up = referee.start("daily", player="b")
    for replay in (idle, after_giving_up):
        table.win(replay)
    table.now += DAY
    table.win(late)
    for game, cause in ((idle, "first result"), (after_giving_up, "first result"), (late, "own day")):
        with pytest.raises(RefusedError, match=cause):
            referee.sign(table.reloaded(game), "no")
    referee.sign(first, "yesterday")
    assert table.database.leaderboard("daily/1970-01-01") == [("yesterday", 1000, 1)]
    assert referee.start("daily").level.fen != first.level.fen


def test_a_daily_is_judged_by_when_it_was_cleared(table):
    first, replay, changed = games = [table.referee.start("daily", player=name) for name in "aab"]
    moves = solve(first.level.fen, shortest=True).moves
    for game in games:
        table.referee.position(game, game.level.id, moves)
    table.now += DAY
    table.win(table.referee.start("daily", player="c"))
    table.referee.position(changed, changed.level.id, moves[:-1])
    for game in (replay, first, changed):
        table.referee.act(game.id, table.win)
    assert [table.reloaded(game).unranked for game in games] == [None, "replay", "late"]


@pytest.mark.slow
def test_most_dailies_are_small_and_tidy_and_all_have_pawns():
    levels = [daily.designed_daily(date(2027, 1, 4) + timedelta(days)) for days in range(28)]
    boards = parse_fens([level.fen for level in levels]).boards
    assert has_pawn(boards).all()
    assert board_sizes(boards).tolist() == (["4x4"] * 5 + ["5x5", "6x6"]) * 4
    assert measure(boards).bits.tolist() == [level.bits for level in levels]
    assert sum(bool(review(level.fen).needless) for level in levels) < len(levels) / 10


def test_a_served_daily_outlives_a_change_to_the_designer(table, monkeypatch):
    served = table.referee.start("daily").level.fen
    monkeypatch.setattr(daily, "designed_daily", lambda day, recipe: Level("8/8/8/8/8/8/8/Kq6", fewest_moves=1))
    table.now += DAY
    assert (
        table.referee.start("daily", day=date(1970, 1, 1)).level.fen == served != table.referee.start("daily").level.fen
    )


def test_a_shared_level_is_scored_by_its_moves_and_leaves_no_label(table):
    game = table.referee.start("shared", fen="8/8/8/8/8/8/8/Kq6")
    assert table.referee.win(game, game.level.id, ["a1a2", "a2b1"]).bonus == 500
    assert table.database.labels() == []
    with pytest.raises(LevelError, match="can't be solved"):
        table.referee.start("shared", fen=WALLED_ROOK)


def test_a_game_is_kept_for_thirty_days_however_many_others_begin(table):
    game = table.referee.start("classic")
    table.now = 29 * DAY
    table.referee.position(game, game.level.id, ["c2c3"])
    table.now = 58 * DAY
    for _ in range(20):
        table.referee.start("classic")
    assert table.reloaded(game) == game
    table.now = 60 * DAY
    with pytest.raises(UnknownGameError, match="30 days"):
        table.reloaded(game)
    table.referee.start("classic")
    with closing(sqlite3.connect("echochess.db")) as connection:
        assert connection.execute("SELECT count(*) FROM games").fetchone() == (21,)


def test_a_win_that_two_workers_race_for_counts_once(table):
    game = table.referee.start("classic")
    level_id, moves = game.level.id, solve(game.level.fen).moves
    rivals = [game]

    def claim(mine):
        if rivals:
            table.referee.win(rivals.pop(), level_id, moves)
        table.referee.win(mine, level_id, moves)

    with pytest.raises(RefusedError, match="already been won"):
        table.referee.act(game.id, claim)
    assert table.reloaded(game) == game
    assert game.wins == 1


def test_captures_on_an_unfinished_level_count_when_the_game_ends(table):
    game = table.referee.start("classic")
    table.referee.position(game, game.level.id, ["c2c3"])  # takes a rook
    table.referee.give_up(game)
    assert (game.score, table.database.labels()) == (50, [])


def test_false_claims_are_refused(table):
    referee, game = table.referee, table.referee.start("classic")
    level_id, moves = game.level.id, solve(game.level.fen).moves
    with pytest.raises(LevelError, match="not legal"):
        referee.win(game, level_id, ["a1h8"])
    with pytest.raises(RefusedError, match="leave black pieces"):
        referee.win(game, level_id, moves[:-1])
    award = referee.win(game, level_id, moves)
    with pytest.raises(RefusedError, match="already been won"):
        referee.win(game, level_id, moves)
    with pytest.raises(RefusedError, match="still being played"):
        referee.sign(game, "early")
    referee.give_up(game)
    for name in (" ", "\u200b", "\u3164", "\u2800", "\u0301\ufe0f", "x" * 21, "a\nb"):
        with pytest.raises(RefusedError, match="1 to 20 characters"):
            referee.sign(game, name)
    referee.sign(game, "once")
    referee.sign(game, "once")
    with pytest.raises(RefusedError, match="already on the leaderboard, as “once”"):
        referee.sign(game, "twice")
    assert table.database.leaderboard("classic") == [("once", sum(award), 1)]
    assert table.database.leaderboard("endless") == []


@pytest.mark.slow
def test_play_export_train(table, cli):
    game = table.referee.start("endless")
    won = game.level.fen
    table.win(game)
    game = table.referee.start("endless")
    for _ in range(80):
        table.referee.shuffle(game, game.level.id)
    table.referee.give_up(game)

    rows = cli("export-labels").rows
    assert [row["compoundFen"] for row in rows if row["source"] == "win"] == [won]
    assert [row["solvability"] for row in rows] == list(
        map(str, solve_many([row["compoundFen"] for row in rows]).solvable)
    )
    cli("export-labels", "--out", "played.csv")
    report = run(load_config("+experiment=smoke", "data.path=played.csv", "report.plots=false")).report
    assert (report["rows"]["kept"], report["labels"]["disagreements"]) == (len(rows), 0)

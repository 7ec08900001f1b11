import pytest

from echochess.errors import LevelError
from echochess.studies.match import play_match
from echochess.studies.pgn import split_games


class HighCard:
    """After the opening, each side names a number, and the higher one wins."""

    legal_moves = range(1000)

    def __init__(self):
        self.side, self.moves = 1, []

    def play(self, move):
        self.side, self.moves = -self.side, [*self.moves, move]

    def result(self):
        return None if len(self.moves) < 6 else (self.moves[4] > self.moves[5]) - (self.moves[4] < self.moves[5])


@pytest.mark.parametrize(
    ("as_first", "as_second", "counts", "interval"),
    [(9, 9, [100, 0, 0], [0.9638, 1]), (1, 1, [0, 0, 100], [0, 0.0362]), (9, 5, [50, 50, 0], [0.6534, 0.8312])],
)
def test_a_match_is_scored_for_the_player(as_first, as_second, counts, interval):
    result = play_match(HighCard, lambda game: as_first if game.side == 1 else as_second, lambda _: 5, 100, seed=0)
    assert [result[name] for name in ("wins", "draws", "losses")] == counts
    assert result["score"] == (counts[0] + counts[1] / 2) / 100
    assert result["score_interval"] == pytest.approx(interval, abs=1e-4)


def test_each_opening_is_played_with_both_colours():
    seen = []
    play_match(HighCard, lambda game: seen.append((tuple(game.moves[:4]), game.side)) or 0, lambda _: 0, 6, seed=0)
    assert (len(set(seen)), len({opening for opening, _ in seen})) == (6, 3)


def read(game):
    try:
        return " ".join(game.moves_and_result()[0])
    except LevelError as error:
        return str(error)


@pytest.mark.parametrize(
    ("text", "games"),
    [
        ('[A "x"] [B "y"] 1.a b\n\n2. c {so 1-0\n} 2... d! $1 (2... e (f)) ; 0-1\n1-0', ["a b c d"]),
        ("1. a b 1-0\n1. c *\n{the end}", ["a b", "c"]),
        ('[A "x"]\n1. a {oops 1-0\n\ufeff[A "y"]\n1. b {fine} *', ["it has a { with no partner", "b"]),
        ("1. a {one { brace} c {two {nested} ones} d ; and {\ne *", ["a c d e"]),
        ('[A "x"]\n{Before, as in\n[Quill 1990] and\n[B "y"] too.}\n1. a {1-0}\nb *', ["a b"]),
        ("1 a b 2 c d 10 0-0 1/2-1/2", ["a b c d 0-0"]),
        ('Round one (of 2):\n[A "x"]\n1. a 1-0\n* * *\nThanks {all\n[A "y"]\n1. b 0-1\n=====\nThe end', ["a", "b"]),
        ("From our club\n1. a b *", ["a b"]),
        ("1. a (b c *", ["it has a ( with no partner"]),
        ('[A "x"]\n1. a 1-0\n[A "y"]\n1. b', ["a", "the file ends in the middle of it"]),
        ('[A "x"]\n1. a\n[A "y"]\n1. b', ["a", "b"]),
        ('[A "x"]\n\n[A "y"]\n1. b *', ["", "b"]),
        ('[Result "0-1"]\n1. a 1-0', ["its Result tag and its ending disagree"]),
    ],
)
def test_pgn_is_read_whole_or_refused(text, games):
    assert [read(game) for game in split_games(text.split("\n"))] == games


def test_tags_may_hold_quotes_brackets_and_braces():
    (game,) = split_games(
        [
            r'[A "the \"Big\"] {one \\"] [B "a "b" c"]',
            '[Variant "Atomic',
            '[C "c"]',
            "stray",
            '[D "d"]',
            '[C "d"]',
            "1. a *",
        ]
    )
    assert game.tags == {"A": 'the "Big"] {one \\', "B": 'a "b" c', "Variant": "Atomic", "C": "d", "D": "d"}

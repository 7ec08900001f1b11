"""Training on a user's file, which the run widens with lookalikes of its own rows."""

from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from fastapi.testclient import TestClient

from echochess import load_bundle, train
from echochess.data.labelling import Labeller
from echochess.data.levels import Levels
from echochess.errors import DataError
from echochess.game.board import has_pawn
from echochess.game.fen import parse_fens, to_fens
from echochess.game.generator import Generator
from echochess.game.presets import preset
from echochess.game.shapes import board_sizes
from echochess.game.symmetry import family_keys
from echochess.pipeline.evaluation.report import SolvabilityReport
from echochess.serving.app import create_app
from tests.support import saved

FIVE_BY_FIVE = Generator({"5x5": 1}, obstacle_share=(0.2, 0.4), kinds="PNBRK")


def labelled(generator, count, seed=0):
    return Levels.concatenate(Labeller().generate(generator, count, seed))


def sizes(fens):
    return set(board_sizes(parse_fens(list(fens)).boards))


@pytest.fixture(scope="module")
def own(tmp_path_factory, shared_cache):
    """A whole run on 1,500 levels of 5×5."""
    home = tmp_path_factory.mktemp("own")
    levels = labelled(FIVE_BY_FIVE, 1500)
    uri = f"sqlite:///{home}/mlflow.db"
    places = (saved(levels, path=home / "mine.csv"), f"output_dir={home}/run", f"tracking.uri={uri}", shared_cache)
    report = train("+experiment=xgb", "data.levels=6000", "report.plots=false", *places).report
    return SimpleNamespace(
        report=SolvabilityReport(**report), levels=levels, uri=uri, bundle=home / "run/bundle.zip", root=home / "run"
    )


def test_each_splits_lookalikes_come_from_its_own_rows_alone(run_until):
    rows = labelled(Generator({"6x6": 1}, kinds="PNBRQK"), 200)
    only_shuffles = ("augment.mined_levels=20000", "augment.mined_edits=0", "augment.drop_prefiltered=false")
    steps = run_until("augment", saved(rows), "data.fresh_levels=3000", *only_shuffles, "prefilter=post")

    def cells(levels):
        """A shuffle keeps these, and no two of the rows have the same."""
        return set(map(bytes, np.sort(levels.boards)))

    assert len(set(map(bytes, np.sort(rows.boards)))) == len(rows)
    assert cells(steps.augment.train) == cells(steps.split.train)
    assert len(steps.augment.train) > 2000
    assert cells(steps.augment.validation) == cells(steps.split.validation)
    assert cells(steps.augment.test) == cells(steps.split.test)


@pytest.mark.parametrize("method", ["shuffles", "edits"])
def test_no_lookalike_is_a_copy_of_a_level_in_another_split(run_until, method):
    tiny = labelled(Generator({"3x3": 1}, kinds="NR"), 400)  # so that copies abound
    steps = run_until("augment", saved(tiny), f"data.lookalikes={method}", "data.fresh_levels=300")
    places = (steps.augment.train, steps.augment.validation, steps.augment.test)
    families = [set(family_keys(place.boards)) for place in places]
    assert all(families)
    assert not any(one & other for one, other in combinations(families, 2))


@pytest.mark.slow
def test_the_reported_rates_are_those_on_the_files_true_generator(own):
    truth = labelled(FIVE_BY_FIVE, 300_000, seed=1)
    accepted = load_bundle(own.bundle).judge(truth.boards).decision.accepted
    fpr = own.report.figure("fpr")
    assert own.report.threshold.max_fpr == 0.001
    assert fpr.low < accepted[~truth.labels].mean() < min(fpr.high, 0.002)
    assert accepted[truth.labels].mean() == pytest.approx(own.report.figure("recall").value, abs=0.015)


@pytest.mark.slow
def test_the_files_own_rows_are_reported_apart(own):
    rows = (own.root / "scores.csv").read_text().count(",test,")
    assert own.report.level_sets["test_rows"].levels == rows
    page = (own.root / "report.html").read_text()
    assert f"{rows} test rows of mine.csv and" in page
    assert f"<dt>Own rows</dt><dd>recall {own.report.figure('recall', 'test_rows').value:.2%}" in page
    assert "shuffling a row" in own.report.lookalikes.made_by


@pytest.mark.slow
def test_the_bundle_deals_levels_like_the_files_and_holds_none_of_them(own, cli):
    bundle = load_bundle(own.bundle)
    assert sizes(row["compoundFen"] for row in cli("next", "--bundle", own.bundle, "--count", 20).rows) == {"5x5"}
    assert sizes([cli("next", "--bundle", own.bundle, "--difficulty", 5).rows[0]["compoundFen"]]) == {"5x5"}
    endless = cli("next", "--bundle", own.bundle, "--count", 20, "--preset", "endless", "--seed", 0).rows
    assert sizes(row["compoundFen"] for row in endless) == {"3x3", "3x6", "6x3", "6x6"}

    for generator, expected in ((None, {"5x5"}), (preset("large"), {"8x8"})):
        with TestClient(create_app(bundle, Path("game.db"), generator=generator)) as client:
            for query in ("count=5", "count=5&seed=1"):
                assert sizes(level["compoundFen"] for level in client.get(f"/next?{query}").json()) == expected

    manifest = bundle.manifest.model_dump_json()
    assert not any(fen.split()[0] in manifest for fen in to_fens(own.levels.boards))


@pytest.mark.slow
def test_what_the_bundle_supports_is_what_the_file_held(own):
    supported = load_bundle(own.bundle).manifest.supported_levels
    assert not any(supported.warnings(Generator({"5x5-a1": 1}, kinds="PN").generate(20, seed=0)))
    assert supported.warnings(Generator({"4x4": 1}, kinds="Q").generate(1, seed=0)) == [
        "unsupported level: the bundle was not trained on queens or this shape of board"
    ]


@pytest.mark.slow
def test_promote_judges_on_levels_like_the_files_unless_told_otherwise(own, cli):
    promote = ("promote", "latest", "--tracking-uri", own.uri)
    like_its_own = cli(*promote)
    assert like_its_own.error is None
    assert "its test levels (mine.csv)" in like_its_own.messages
    assert "clearly above its cap" in cli(*promote, "--preset", "squads", "--alias", "other").error


@pytest.mark.slow
def test_an_archive_with_no_unsolvable_level_trains(levels, shared_cache, capsys):
    archive = saved(levels[levels.labels][:30])
    report = train("+experiment=smoke", archive, "data.fresh_levels=20000", "search.trials=2", shared_cache).report
    assert SolvabilityReport(**report).figure("fpr", "test_rows") is None
    assert SolvabilityReport(**report).figure("recall").value > 0.8
    assert any(f"only {report['splits']['validation']} validation rows" in warning for warning in report["warnings"])
    assert "n/a" in capsys.readouterr().out


def test_a_file_that_is_too_small_or_too_easy_is_told_so(run_until, levels):
    with pytest.raises(DataError, match=r"about 20 rows .* the file has 5\."):
        run_until("split", saved(levels[:5]))
    queens = labelled(Generator(obstacle_share=(0, 0), kinds="Q"), 100)
    with pytest.raises(DataError, match="validation split needs 2 unsolvable levels"):
        run_until("augment", saved(queens), "data.fresh_levels=1000")


def test_with_no_lookalikes_only_the_generator_adds_levels_and_a_mismatch_is_warned_of(run_until):
    without = (saved(labelled(preset("pawns"), 600)), "data.lookalikes=none", "augment.symmetry=none")
    steps = run_until("augment", *without)
    assert steps.augment.train.digest() == steps.split.train.digest()
    rows = len(steps.split.test)
    assert len(steps.augment.test) == rows

    steps = run_until("evaluate", *without, "data.fresh_levels=2000", root="endless")
    assert not has_pawn(steps.augment.test.boards[rows:]).any()
    assert any("black pawns" in warning for warning in steps.evaluate.report.warnings)


def test_generate_like_a_file(cli, levels):
    Path("mine.txt").write_text("\n".join(to_fens(FIVE_BY_FIVE.generate(50, seed=0))))
    made = cli("generate", "--like", "mine.txt", "--count", 200)
    assert (len(made.rows), sizes(row["compoundFen"] for row in made.rows)) == (200, {"5x5"})
    assert {row["solvability"] for row in made.rows} == {"True", "False"}
    assert "shuffling" in made.messages
    assert "can't go with --shape" in cli("generate", "--like", "mine.txt", "--shape", "4x4").error
    assert "would overwrite" in cli("generate", "--like", "mine.txt", "--out", "mine.txt").error

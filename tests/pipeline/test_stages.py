from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from echochess import Budget, load_bundle
from echochess.data.draws import Draw
from echochess.data.labelling import Labeller, budget_to_measure, budget_to_train
from echochess.data.levels import Levels
from echochess.data.test_sets.designed import designed_test
from echochess.ensemble.intervals import Estimate
from echochess.errors import ConfigError, DataError, EchoChessError
from echochess.game.fen import to_fens
from echochess.game.generator import Generator
from echochess.game.solver.api import solve_boards
from echochess.game.symmetry import family_keys, symmetric
from echochess.models.resnet import ResNet
from echochess.pipeline.config import memory_check
from echochess.pipeline.config.composing import load_config
from echochess.pipeline.evaluation.report import SolvabilityReport
from echochess.pipeline.solvability.draws import DrawPlan
from echochess.pipeline.solvability.summary import summarise
from tests.support import QUICKLY, ROOT, rows_of, saved

SAMPLE = f"data.path={ROOT}/data/sample.csv"
NO_LOOKALIKES = "data.lookalikes=none"


def held_out(steps):
    return [steps.augment.validation, steps.augment.test, steps.split.calibration]


def test_the_test_labels_shape_nothing_that_ships(run_until, levels):
    settings = ("data.labels=given", "prefilter=none", "split.order_by=number", "model=[xgb,tree_4]")
    shipped = []
    for labels in (levels.labels, levels.labels ^ (np.arange(len(levels)) >= 2800)):
        table = {"fen": to_fens(levels.boards), "label": labels, "number": range(len(levels))}
        pd.DataFrame(table).to_csv("mine.csv")
        steps = run_until("tune", "data.path=mine.csv", *settings)
        shipped.append(([each.graph for each in steps.train.members.values()], steps.tune.voting))
    assert steps.split.test.negatives > 150
    assert shipped[0] == shipped[1]


def test_no_held_out_level_reaches_training_in_any_form(run_until):
    tiny = ("generator.shapes.rectangle=0", "generator.shapes.full=0", "generator.kinds=NR")  # so that copies abound
    extras = [f"augment.{name}=1" for name in ("synthetic_unsolvables", "near_misses")]
    steps = run_until(
        "augment",
        *tiny,
        *extras,
        "augment.mined_levels=5000",
        "prefilter=none",
        "augment.symmetry=full",
        "threshold=guaranteed",
    )
    parts = [steps.augment.train, *held_out(steps)]
    assert all(map(len, parts))
    assert len(parts[0]) > 10 * len(steps.split.train)
    for one, other in combinations(parts, 2):
        assert not set(family_keys(one.boards)) & set(family_keys(other.boards))


@dataclass
class DesignedLevels:
    squad_share = 0

    def generate(self, *_):
        return designed_test().boards


def test_no_level_of_the_fixed_sets_is_drawn_for_training(run_until, monkeypatch):
    monkeypatch.setattr(DrawPlan, "ordinary", lambda *_: [Draw("leak", "train", DesignedLevels(), 1)])
    steps = run_until("augment", "augment.symmetry=none", "cache.enabled=false", *QUICKLY)
    assert steps.augment.train.digest() == steps.split.train.digest()


def test_the_fresh_levels_leave_out_few_of_the_slowest_squads():
    squads = Generator(kinds="PNBRQK", white_pieces=(2, 3)).generate(6000, seed=0)
    is_slow = ~Labeller(budget_to_train(1)).label(squads).decided
    assert is_slow.sum() > 30
    assert Labeller(budget_to_measure(1)).label(squads[is_slow]).decided.mean() > 0.85


class Spy(ResNet):
    def fit(self, task):
        raise EchoChessError(task)  # which carries it back from the member's process


@pytest.mark.parametrize(("source", "streams"), [((), True), ((SAMPLE,), True), ((SAMPLE, NO_LOOKALIKES), False)])
def test_a_stream_is_for_data_that_can_be_widened_and_knows_every_held_out_level(run_until, source, streams):
    spy = "members.resnet._target_=tests.pipeline.test_stages.Spy"
    with pytest.raises(EchoChessError) as stop:
        run_until("train", "model=[resnet,cnn]", spy, "workers=1", "budget.minutes=3", *source)
    (task,) = stop.value.args
    assert (task.minutes, task.stream is not None) == (1.5, streams)
    if streams:
        keys = family_keys(Levels.concatenate([*held_out(run_until("augment", *source)), designed_test()]).boards)
        assert np.isin(keys, task.stream.held_out).all()


def test_networks_that_train_side_by_side_each_get_the_whole_budget(run_until):
    spy = "members.resnet._target_=tests.pipeline.test_stages.Spy"
    with pytest.raises(EchoChessError) as stop:
        run_until("train", "model=[resnet,cnn]", spy, "workers=2", "budget.minutes=3")
    assert stop.value.args[0].minutes == 3


def test_a_seed_repeats_its_run_and_another_seed_does_not(run_until, smoke):
    again = run_until("evaluate", "seed=0", "threads=2", "cache.enabled=false").evaluate.report.model_dump(mode="json")
    for key in ("members", "run_id", "name", "code_version"):  # timings, and what only publishing knows
        del again[key]
    assert again == {key: smoke.report[key] for key in again}
    assert run_until("split", "seed=1", root="other").split.test.digest() != again["test_hash"]


@pytest.mark.parametrize(("mode", "wrong_labels"), [("null", 0), ("audit", 5), ("given", 5), ("solver", 0)])
def test_label_modes(run_until, levels, mode, wrong_labels):
    flipped = Levels(levels.boards[:500], levels.labels[:500] ^ ([True] * 5 + [False] * 495))
    steps = run_until("ingest", saved(flipped), f"data.labels={mode}")
    assert (steps.ingest.levels.labels != levels.labels[:500]).sum() == wrong_labels
    listed = steps.root / "data/disagreements.csv"
    assert listed.exists() == (mode in ("null", "audit"))
    if listed.exists():
        assert [row["line"] for row in rows_of(listed.read_text())] == list("23456")


def test_correcting_changes_only_what_the_solver_proves_and_lists_it(run_until, levels):
    truth = levels[:1000]
    wrong = np.arange(1000) % 20 == 0
    steps = run_until("ingest", saved(Levels(truth.boards, truth.labels ^ wrong)), "solver.states=9")
    proved = solve_boards(truth.boards, budget=Budget(9)).decided
    assert 0 < (wrong & proved).sum() < wrong.sum()
    assert (steps.ingest.levels.labels == truth.labels ^ (wrong & ~proved)).all()

    report = dict(steps.ingest.provenance)
    assert [change["line"] - 2 for change in report["corrections"]] == np.flatnonzero(wrong & proved).tolist()
    assert report["labels"]["corrected_to_solvable"] == (wrong & proved & truth.labels).sum()
    assert report["labels"]["corrected"] == len(report["corrections"])


def test_inverted_labels_stop_the_run(run_until, levels):
    with pytest.raises(DataError, match=r"\(100.0%\). The labels seem to follow other rules, or may be inverted"):
        run_until("ingest", saved(Levels(levels.boards, ~levels.labels)))


@pytest.mark.slow
def test_a_small_file_with_wrong_labels_gets_a_cap_that_it_can_back(run_until, levels):
    as_played = levels.labels & (np.arange(len(levels)) % 33 > 0)
    steps = run_until("export", saved(Levels(levels.boards, as_played)), NO_LOOKALIKES)
    report = steps.evaluate.report.model_dump()
    assert (report["threshold"]["max_fpr"], report["level_sets"]["test"]["levels"]) == (0.05, report["splits"]["test"])
    assert "A cap of 0.1% would take 10,000" in report["threshold"]["reason"]
    assert any("Too few hard negatives" in warning for warning in report["warnings"])

    fresh = Levels.concatenate(Labeller().generate(Generator(), 30_000, seed=2))
    decision = load_bundle(steps.root / "bundle.zip").judge(fresh.boards).decision
    assert decision.accepted[fresh.labels].mean() > 0.995


def test_an_explicit_cap_is_obeyed_and_a_lax_one_is_warned_of(run_until):
    report = run_until("evaluate", "model=tree_4", "threshold.max_fpr=0.05").evaluate.report
    assert report.threshold.max_fpr == 0.05
    assert report.figure("recall").value > 0.999
    assert ["add nothing to the pre-filter" in warning for warning in report.warnings] == [True]


def test_the_solver_labels_a_plain_list_and_drops_what_it_cannot_decide(run_until, levels):
    Path("list.txt").write_text("\n".join(to_fens(levels.boards)))
    rows = run_until("ingest", "data.path=list.txt", "data.labels=solver", "solver.states=12").ingest.provenance.rows
    assert 0 < rows["unknown"] == rows["read"] - rows["kept"]


def test_training_goes_on_below_the_share_of_rejects_and_stops_above(run_until, levels, capsys):
    steps = run_until("ingest", saved(levels[:100], "=cmd(),True", *["undefined,False"] * 50))
    assert [(row["line"], row["compoundFen"]) for row in rows_of((steps.root / "data/rejects.csv").read_text())] == [
        ("102", "'=cmd()")
    ]
    with pytest.raises(DataError, match="6 of 106 rows were rejected, which is more than 5%"):
        run_until("ingest", saved(levels[:100], *["junk,True"] * 6))
    assert "line 107: " in capsys.readouterr().err


def test_too_little_data_is_explained_before_any_training(run_until, levels):
    with pytest.raises(DataError, match="only one class"):
        run_until("split", saved(levels[levels.labels]), NO_LOOKALIKES)
    with pytest.raises(DataError, match="split needs 2 unsolvable"):
        run_until("split", saved(levels[:20]), NO_LOOKALIKES)
    with pytest.raises(DataError, match="calibration split needs 299 unsolvable"):
        run_until("split", "threshold=guaranteed", "threshold.max_fpr=0.01")
    with pytest.raises(DataError, match="smote needs 11"):
        run_until(
            "oversample",
            saved(levels[:90]),
            NO_LOOKALIKES,
            "split.test=0.3",
            "split.validation=0.3",
            "augment.symmetry=none",
            "resampler=smote",
        )


@pytest.mark.slow
def test_search_guarantee_and_race_work_together(run_until):
    overrides = ("data.levels=6000", "features=post", "prefilter=post", "resampler=smote", "search.trials=3")
    steps = run_until("export", *overrides, "threshold=guaranteed", "report.solver_race=true", "augment.symmetry=none")
    member, report = vars(steps.train.members["xgb_oversample"]), steps.evaluate.report.model_dump()
    assert (
        member["parameters"]["depth"] == max(member["trials"], key=lambda trial: trial["validation_roc_auc"])["depth"]
    )
    assert report["splits"] == pytest.approx({"train": 3360, "validation": 1200, "calibration": 840, "test": 600}, 0.1)
    assert report["voting"]["guarantee_threshold"] > 0
    assert report["solver_race"][-1]["missed"] == 0


@pytest.mark.parametrize(
    ("fpr", "standing", "is_fit"),
    [((0.04, 0.03, 0.06), "within", True), ((0.06, 0.04, 0.08), "near", True), ((0.1, 0.08, 0.2), "over", False)],
)
def test_the_result_says_where_the_fpr_stands_against_its_cap(smoke, fpr, standing, is_fit):
    row = {"model": "shipped decision", "levels": "test", "metric": "fpr"} | Estimate(*fpr)._asdict()
    changes = {"figures": [row, *smoke.report["figures"]], "threshold": smoke.report["threshold"] | {"max_fpr": 0.05}}
    report = SolvabilityReport(**smoke.report | changes)
    assert summarise(report).headline.endswith(f"{standing} its cap of 5%.")
    assert summarise(report).findings["Fit to ship"].startswith("Yes") == is_fit


def test_mirrored_copies_do_not_count_towards_a_guarantee(run_until, levels):
    boards, sources = symmetric(levels.boards[:600])
    with pytest.raises(DataError, match="calibration split needs 59"):
        run_until("split", saved(Levels(boards, levels.labels[sources])), "threshold=guaranteed")


def test_a_rerun_leaves_the_users_own_files_alone(run_until):
    steps = run_until("ingest")
    (steps.root / "data/generated.csv").rename(steps.root / "data/mine.csv")
    run_until("ingest", "data.path=run/data/mine.csv")
    assert (steps.root / "data/mine.csv").exists()
    (steps.root / "data/mine.csv").rename(steps.root / "data/rejects.csv")
    with pytest.raises(DataError, match="would overwrite"):
        run_until("ingest", "data.path=run/data/rejects.csv")


def test_a_scikit_learn_estimator_needs_only_its_config(run_until):
    boosted = "+members.mine={_target_:sklearn.ensemble.GradientBoostingClassifier,n_estimators:5,subsample:0.5}"
    steps = run_until(
        "export", "model=tree_4", *QUICKLY, boosted, "+members.mine.search.max_depth=[2,4]", "search.trials=2"
    )
    mine = load_bundle(steps.root / "bundle.zip").manifest.members[1]
    assert (mine.parameters["model"], mine.parameters["random_state"]) == ("GradientBoostingClassifier", 42)
    assert steps.evaluate.report.figure("error_at_half", "validation", "mine").value < 0.05


def test_a_run_that_cannot_fit_is_refused_up_front(run_until):
    with pytest.raises(ConfigError, match="less than 20000000"):
        run_until("ingest", "data.levels=25000000")
    with pytest.raises(DataError, match=r"takes about [\d,.]+ GB of memory, and there are .* set memory_gb="):
        run_until("ingest", "data.levels=19000000", "augment.symmetry=full")


def test_the_memory_check_goes_by_the_container_the_members_and_the_users_word(monkeypatch):
    Path("memory.max").write_text(f"{2 * 2**30}\n")
    monkeypatch.setattr(memory_check, "_CONTAINER_LIMITS", [Path("memory.max")])
    with pytest.raises(DataError, match=r"there are 2\.0 GB"):
        memory_check.check_memory(1_000_000, load_config("model=rf"))
    memory_check.check_memory(1_000_000, load_config("model=xgb"))
    memory_check.check_memory(1_000_000, load_config("model=rf", "memory_gb=8"))

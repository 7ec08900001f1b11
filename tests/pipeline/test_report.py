"""A run's report agrees with itself, with its bundle and with MLflow."""

import re
from urllib.parse import parse_qs

import numpy as np
import pytest

from echochess import load_bundle
from echochess.pipeline.evaluation.report import SolvabilityReport
from echochess.pipeline.evaluation.scored import load_held_out
from echochess.pipeline.runner import Result
from echochess.pipeline.tracking.store import connected, how_to_open
from tests.support import rows_of


@pytest.fixture(scope="module")
def page(smoke):
    return re.sub(r"\s+", " ", (smoke.root / "report.html").read_text())


def test_the_figures_follow_from_the_pages_confusion_matrix_and_weight(smoke, page):
    counts = re.search(
        r"levels, (\S+) are accepted and (\S+) are rejected. .* ones, (\S+) are accepted and (\S+) are", page
    )
    hits, misses, false_alarms, rejections = (int(count.replace(",", "")) for count in counts.groups())
    weight = float(re.search(r"each solvable level counts (\S+) times", page)[1])
    hits, misses = weight * hits, weight * misses
    expected = {
        "recall": hits / (hits + misses),
        "fpr": false_alarms / (false_alarms + rejections),
        "precision": hits / (hits + false_alarms),
        "error": (misses + false_alarms) / (hits + misses + false_alarms + rejections),
    }
    report = SolvabilityReport(**smoke.report)
    assert {name: report.figure(name).value for name in expected} == pytest.approx(expected, rel=0.002)
    assert weight > 5


def test_the_bundles_thresholds_give_the_confusion_matrix_and_are_shown(smoke, page):
    members = load_bundle(smoke.root / "bundle.zip").manifest.members
    test = load_held_out(smoke.root / "stages/answers.npz")["test"]
    votes = (test.scores > [member.threshold for member in members]).sum(axis=1)
    accepted = ~test.prefiltered & (votes > len(members) / 2)
    assert np.bincount(2 * test.labels + accepted).tolist() == list(smoke.report["confusion"].values())

    with connected(smoke.uri) as store:
        children = store.search_runs(["1"], f"tags.mlflow.parentRunId = '{smoke.report['run_id']}'")
    logged = {child.data.tags["member"]: child.data.metrics["shipped_threshold"] for child in children}
    assert logged == {member.name: member.threshold for member in members}
    assert all(f"<td>{member.name}</td><td>{member.threshold:.4f}</td>" in page for member in members)


def test_the_boards_are_the_first_mistakes_of_each_kind(smoke, page):
    rows = rows_of((smoke.root / "mistakes.csv").read_text())
    firsts = [row for kind in ("false positive", "missed") for row in [r for r in rows if r["mistake"] == kind][:5]]
    shown = re.findall(r"Probability (\S+), with .*?<code>(.*?)</code>", page)
    assert shown == [(f"{float(row['probability']):.3f}", row["compoundFen"]) for row in firsts]


def test_the_counts_of_levels_add_up(smoke, page):
    own, total = smoke.report["splits"]["test"], smoke.report["level_sets"]["test"]["levels"]
    assert f"<td>test</td><td>{own:,}</td><td>{total - own:,}</td><td>{total:,}</td>" in page
    assert f"<td>{smoke.report['members']['rf']['training_rows']:,}</td>" in page


def test_the_printed_link_lists_whole_runs_on_the_same_data(smoke):
    query = parse_qs(how_to_open(smoke.uri, "1", smoke.report).partition("?")[2])
    other_data = parse_qs(how_to_open(smoke.uri, "1", smoke.report | {"data_hash": "other"}).partition("?")[2])
    with connected(smoke.uri) as store:
        (run,) = store.search_runs(["1"], query["searchFilter"][0], order_by=query["orderByKey"])
        assert not store.search_runs(["1"], other_data["searchFilter"][0])
    assert run.info.run_id == smoke.report["run_id"]


def test_a_notebook_shows_a_result_as_a_table(smoke):
    shown = Result(smoke.report, smoke.root)._repr_html_()
    assert f"<td>{SolvabilityReport(**smoke.report).figure('recall').value:.2%}</td>" in shown
    assert "<b>x</b>" not in shown

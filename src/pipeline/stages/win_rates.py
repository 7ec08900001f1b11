"""What `augment`, `vote` and `evaluate` do when the target is a win rate. The other stages do as they always do."""

import numpy as np

from ...bundle.manifest import SupportedLevels
from ...data.io.reader import FEN_COLUMN, LABEL_COLUMN
from ...data.io.writer import Chunk, write_table
from ...data.levels import DerivedLevels, Levels
from ...data.own_columns import OwnColumns, joined_header
from ...data.plays import Attempts, places_of
from ...data.skills import with_skills
from ...ensemble.predictions import Predictions
from ...ensemble.voting import Calibration, Scores, Voting
from ...ensemble.win_rates import ONE_RATE, baselines, fit_win_rates, measures_of
from ...errors import DataError
from ...game.fen import to_fens
from ...game.symmetry import distinct_keys, family_keys, first_occurrences
from ...runtime.files import write_json
from ...runtime.progress import say
from .. import artifacts
from ..config.schema import Config
from ..draws import Distribution
from ..engine.artifact import Files
from ..evaluation.causes import what_makes_levels_hard
from ..evaluation.leaderboard import gain_over, leaderboard, vote_result
from ..evaluation.report import SHIPPED, LevelCounts, LookalikeSummary, Report, ThresholdRule, summed_up
from ..evaluation.scored import RatedAttempts, Scored
from ..evaluation.table import measurements

_MOST_ROWS = 200_000
_RANKED_BY = "rmse"


def augment(config: Config, files: Files) -> None:
    """Find the players' skills on the training levels, and restate those attempts as an average player's."""
    splits = {name: files.read(artifact) for name, artifact in artifacts.SPLITS.items()}
    held_out = distinct_keys(*(family_keys(splits[name].boards) for name in artifacts.WIDENED))
    train = Levels.concatenate([splits["train"], files.read(artifacts.EXTRA_LEVELS).without(held_out)])
    train = train[first_occurrences(train.boards)]

    log, is_extra = files.read(artifacts.PLAY_LOG), files.read(artifacts.EXTRA_ATTEMPTS).marked
    is_for_training = np.isin(log.levels, places_of(train.boards, log.boards))
    attempts, skills = with_skills(log, learns_from=is_for_training)
    attempts = attempts.only(is_for_training | ~is_extra)
    files.write(artifacts.ATTEMPTS, attempts)
    files.write(artifacts.SKILLS, artifacts.Skills(np.sort(skills)))

    learned = _training_attempts(attempts, train, config.data.levels)
    if learned.won.all() or not learned.won.any():
        result = "won" if learned.won.any() else "lost"
        raise DataError(f"every attempt on a solvable training level was {result}; a log needs both wins and losses")
    levels, won = learned.by_an_average_player(_MOST_ROWS, config.data.seed)
    files.write(artifacts.AUGMENTED, Levels(learned.boards[levels], won))
    for name, artifact in artifacts.WIDENED.items():
        files.write(artifact, DerivedLevels.originals(splits[name]))
    files.write(artifacts.HELD_OUT, artifacts.Families(held_out))
    files.write(artifacts.DISTRIBUTION, Distribution.of(config, train))
    players = f"allowing for the skills of {len(skills):,} players" if len(skills) else "with no player column"
    say(f"Learning from {len(learned.won):,} attempts on {len(learned):,} solvable levels, {players}.")


def _training_attempts(attempts: Attempts, train: Levels, most_levels: int) -> Attempts:
    """An unsolvable level has a rate of 0 whatever a model says. Of too many others, the most played are kept."""
    solvable = attempts.on(train.boards[train.labels])
    return solvable[np.sort(np.argsort(-solvable.counts, kind="stable")[:most_levels])]


def watched(files: Files, seed: int) -> artifacts.Watched:
    """Return the validation attempts in the form of the training rows."""
    validation = files.read(artifacts.VALIDATION)
    solvable = np.flatnonzero(validation.labels)
    attempts = files.read(artifacts.ATTEMPTS).on(validation.boards[solvable])
    levels, won = attempts.by_an_average_player(_MOST_ROWS // 10, seed)
    return artifacts.Watched(attempts.boards[levels], won, solvable[levels])


def vote(files: Files) -> None:
    """Weigh the members on the validation attempts. The solver has the only say on which levels are solvable."""
    thresholds = files.read(artifacts.THRESHOLDS).members
    everything = Voting("mean_score", thresholds, mean_score_threshold=-1.0)
    files.write(artifacts.VOTE, artifacts.Vote(everything, {}, _calibration(files, slice(None))))


def _calibration(files: Files, members: slice) -> Calibration:
    scored = files.read(artifacts.SCORED_VALIDATION)
    attempts = files.read(artifacts.ATTEMPTS).on(files.read(artifacts.VALIDATION).boards[~scored.prefiltered])
    return fit_win_rates(scored.scores[~scored.prefiltered, members], attempts, files.read(artifacts.SKILLS).skills)


def evaluate(config: Config, files: Files) -> None:
    """Measure the win rates of the held-out levels, beside each member's and the baselines'."""
    splits = {name: files.read(artifact) for name, artifact in artifacts.SPLITS.items()}
    trained = files.read(artifacts.MEMBERS)
    vote = files.read(artifacts.VOTE)
    thresholds = files.read(artifacts.THRESHOLDS)
    all_attempts = files.read(artifacts.ATTEMPTS)
    test = files.read(artifacts.WIDENED["test"])
    parts = (
        files.read(artifacts.SCORED_VALIDATION),
        Scored.of(test, len(test), trained.scorer(config.features), "solver"),
    )
    held_out = Levels.concatenate([splits["validation"], test])
    scores = np.concatenate([part.scores for part in parts])
    is_unsolvable = np.concatenate([part.prefiltered for part in parts])
    is_test = np.arange(len(held_out)) >= len(splits["validation"])
    win_rates = vote.calibration.probability(scores, is_unsolvable)

    attempts = all_attempts.on(held_out.boards[~is_unsolvable])
    learned = _training_attempts(all_attempts, splits["train"], config.data.levels)
    log_odds = {SHIPPED: vote.calibration.log_odds(scores[~is_unsolvable])}
    for place, name in enumerate(trained.members):
        alone = slice(place, place + 1)
        log_odds[name] = _calibration(files, alone).log_odds(scores[~is_unsolvable, alone])
    rivals = baselines(learned, measures_of(learned.boards), measures_of(attempts.boards))
    rated = RatedAttempts.of(attempts, is_test[~is_unsolvable], log_odds | rivals)
    by_model = {
        split: {model: rated.predictions(model, split) for model in log_odds | rivals} for split in artifacts.WIDENED
    }

    standings = leaderboard({name: by_model["validation"][name] for name in trained.members}, _RANKED_BY)
    best = standings[0].member
    shipped = by_model["test"][SHIPPED]
    supported = SupportedLevels.seen_in(files.read(artifacts.AUGMENTED).boards)
    report = Report(
        **dict(files.read(artifacts.INGESTED)),
        target="win_rate",
        test_hash=test.digest(),
        splits={name: len(levels) for name, levels in splits.items() if len(levels)},
        features=config.features,
        prefilter=config.prefilter,
        threshold=ThresholdRule(**config.threshold.model_dump() | thresholds.cap._asdict()),
        voting=vote.voting,
        calibration=vote.calibration,
        lookalikes=LookalikeSummary(made_by=None, edit_share=None, comparisons=[]),
        members=summed_up(trained, thresholds.members, vote.calibration.weights),
        ranked_by=_RANKED_BY,
        leaderboard=standings,
        ensemble=vote_result(shipped, by_model["test"][best], best, vote.voting, _RANKED_BY),
        gain_over={name: gain_over(_RANKED_BY, shipped, by_model["test"][name]) for name in rivals},
        causes=what_makes_levels_hard(attempts, log_odds[SHIPPED], win_rates[~is_unsolvable]),
        level_sets={split: _counts(split, rated.attempts(split), supported) for split in by_model},
        players=len(files.read(artifacts.SKILLS).skills),
        figures=[
            figure
            for split, models in by_model.items()
            for model, predictions in models.items()
            for figure in measurements(model, split, predictions)
        ],
    )

    files.write(artifacts.EVALUATION, report)
    write_json(files.path(artifacts.METRICS), report.headline())
    rated.save(files.path(artifacts.PREDICTIONS))
    own = files.read(artifacts.OWN_COLUMNS)
    table = _table(held_out, is_test, win_rates, all_attempts.on(held_out.boards), vote.calibration.log_odds(scores))
    _write_tables(files, table, held_out, own)
    files.clear(artifacts.PLOTS)
    if config.report.plots:
        from ..reporting.canvas import save
        from ..reporting.score_plots import win_rates_against_observed

        plot = win_rates_against_observed(shipped, by_model["test"][ONE_RATE])
        save(plot, files.path(artifacts.PLOTS) / "win_rates.png")


def _counts(split: str, attempts: Attempts, supported: SupportedLevels) -> LevelCounts:
    return LevelCounts(
        description=f"the solvable {split} levels",
        levels=len(attempts),
        unsolvable=0,
        hard_negatives=0,
        unsupported=int(supported.lacks(attempts.boards).sum()),
        attempts=len(attempts.won),
    )


def _table(
    levels: Levels, is_test: np.ndarray, win_rates: Scores, attempts: Attempts, log_odds: Scores
) -> dict[str, np.ndarray]:
    expected = Predictions.of_win_rates(attempts, log_odds).probabilities * attempts.counts
    return {
        FEN_COLUMN: np.array(to_fens(levels.boards)),
        LABEL_COLUMN: levels.labels,
        "split": np.where(is_test, "test", "validation"),
        "winRate": win_rates.round(6),
        "attempts": attempts.counts,
        "wins": attempts.total(attempts.won).astype(int),
        "expectedWins": np.where(win_rates > 0, expected, 0).round(2),  # for the players who made those attempts
    }


def _write_tables(files: Files, table: dict[str, np.ndarray], levels: Levels, own: OwnColumns) -> None:
    """A test level is a mistake if its wins are over two standard errors from what was expected."""

    def chunk(rows: np.ndarray) -> Chunk:
        return [*(column[rows].tolist() for column in table.values()), *own.of(levels.boards[rows])]

    variances = table["expectedWins"] * (1 - table["expectedWins"] / table["attempts"])
    surprises = abs(table["wins"] - table["expectedWins"]) / np.sqrt(variances + 0.25)
    wrong = np.flatnonzero((surprises > 2) & (table["split"] == "test"))
    header = joined_header(list(table), own.names)
    write_table(files.path(artifacts.SCORES), header, [chunk(np.arange(len(levels)))])
    write_table(files.path(artifacts.MISTAKES), header, [chunk(wrong[np.argsort(-surprises[wrong])])])

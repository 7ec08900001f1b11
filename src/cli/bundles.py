"""The commands that use an exported model (a bundle): predict, attempt, evaluate, explain and next."""

import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Context, Option

from ..errors import ConfigError, EchoChessError
from ..runtime.progress import say
from . import options as shared
from .locating import as_typed, fetched_bundle

if TYPE_CHECKING:
    from ..bundle.explanation import Explanation
    from ..serving.picker import Pick


def predict(
    file: shared.LevelFile,
    bundle: shared.BundleFile,
    features: shared.Features = None,
    fen_column: shared.FenColumn = None,
    out: shared.Out = None,
    tracking_uri: shared.TrackingUri = None,
) -> None:
    """Predict whether each level in a file is solvable, or its win rate, with a trained model."""
    from ..bundle.predictor import load_bundle
    from ..data.io.reader import Columns
    from .answering import predicted
    from .tables import Faults, read, write_answers

    model = load_bundle(bundle, features)
    faults = Faults(file)
    chunks = read(file, Columns(fen_column, keeps_the_rest=True))
    write_answers(out, model.target.columns, chunks, lambda rows: predicted(model, rows, faults), faults)


def attempt(
    file: shared.LevelFile,
    bundle: shared.BundleFile,
    tries: Annotated[int | None, Option(min=1, help="By default, as many as the bundle takes to decide.")] = None,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same play.")] = 0,
    chance: Annotated[bool, Option(help="Estimate the chance that one sampled try wins, which is slower.")] = True,
    features: shared.Features = None,
    threads: shared.Threads = None,
    fen_column: shared.FenColumn = None,
    out: shared.Out = None,
    tracking_uri: shared.TrackingUri = None,
) -> None:
    """Play levels with a bundle's policy network. A win proves that a level is solvable."""
    from ..bundle.attempting import COLUMNS, attempt_levels
    from ..bundle.predictor import load_bundle
    from ..data.io.reader import Columns, Rows
    from .tables import Faults, read, write_answers

    scorer = load_bundle(bundle, features).scorer
    faults = Faults(file)
    results: Counter[bool] = Counter()

    def played(rows: Rows) -> list[list[object]]:
        columns, errors = attempt_levels(scorer, rows.fens, tries, seed, chance, threads)
        for row, cause in errors.items():
            faults.add(rows.lines[row], cause)
        results.update(columns["won"])
        return list(columns.values())

    write_answers(out, COLUMNS, read(file, Columns(fen_column, keeps_the_rest=True)), played, faults)
    say(f"Won {results[True]:,} of {results.total() - faults.count:,} levels. One that was lost may still be solvable.")


def evaluate(
    context: Context,
    file: shared.LevelFile,
    bundles: shared.BundleFiles,
    plot: Annotated[Path, Option(metavar="FILE", help="The reliability plot; numbered, for several bundles.")] = Path(
        "reliability.png"
    ),
    features: shared.Features = None,
    fen_column: shared.FenColumn = None,
    label_column: shared.LabelColumn = None,
    true_labels: shared.TrueLabels = None,
    false_labels: shared.FalseLabels = None,
    attempts_column: shared.AttemptsColumn = None,
    levels: shared.LevelTable = None,
    id_column: shared.IdColumn = None,
    player_column: shared.PlayerColumn = None,
    labels: shared.Labels = None,
    check: Annotated[bool, Option("--check", help="Exit with 1 if a bundle is not fit for these levels.")] = False,
    by: Annotated[str | None, Option(metavar="COLUMN", help="Slice by a column, such as a date or a player.")] = None,
    max_reject_share: shared.MaxRejectShare = 0.05,
    tracking_uri: shared.TrackingUri = None,
) -> None:
    """Evaluate trained models on a labelled file or a play log, and name the best.

    Levels that they were trained on are left out. It prints a JSON object, or a list of them for several models.
    """
    from ..bundle.predictor import load_bundle
    from ..runs import evaluation
    from .tables import columns_of, read_labelled

    models = [load_bundle(path, features) for path in bundles]
    manifests = [model.manifest for model in models]
    first, *others = dict.fromkeys(manifest.task for manifest in manifests)
    if others:
        raise ConfigError(f"a {others[0]} model can't be compared with a {first} model")
    is_a_log = models[0].target.learns_from_plays
    columns = columns_of(context.params, needed={evaluation.BY: by} if by else {}, must_be_a_log=is_a_log)
    cleaned, settled = read_labelled(file, columns, manifests, labels, max_reject_share)
    names = [as_typed(context, path) for path in bundles]
    results = evaluation.evaluate(names, models, cleaned, settled, plot, tracking_uri)
    print(json.dumps(results if len(bundles) > 1 else results[0], indent=2))
    if check and (unfit := [str(result["bundle"]) for result in results if result["problems"]]):
        raise EchoChessError(f"{' and '.join(unfit)} failed the check")


def explain(
    fen: shared.Fen,
    bundle: shared.BundleFile,
    features: shared.Features = None,
    tracking_uri: shared.TrackingUri = None,
) -> None:
    """Explain a trained model's prediction for one level."""
    from ..bundle.explanation import explain_level
    from ..bundle.predictor import load_bundle

    found = explain_level(load_bundle(bundle, features), " ".join(fen))
    if found.win_rate is not None:
        _print_win_rate(found)
        return
    print(f"Rejected: {found.reason}." if found.reason else "Accepted.")
    if found.warning:
        print(f"Warning: {found.warning}.")
    if found.probability is not None:
        print(f"Probability that it is solvable: {found.probability:.2%}")
    if found.remark:
        print(found.remark)
    for vote in found.votes:
        side = "for" if vote.solvable else "against"
        print(f"\n{vote.member}: score {vote.score:.4f}, threshold {vote.threshold:.4f}, so it votes {side}")
        for influence in vote.influences:
            meaning = f" ({influence.meaning})" if influence.meaning != influence.feature else ""
            print(f"  {influence.change:+.3f}  {influence.feature}{meaning}")
    print("\nEach change is what that feature or piece adds to the member's score.")


def _print_win_rate(found: "Explanation") -> None:
    from ..features.glossary import in_plain_words

    cause = f" It is unsolvable: {found.reason}." if found.reason else ""
    print(f"Players win {found.win_rate:.0%} of their first tries.{cause}")
    if found.warning:
        print(f"Warning: {found.warning}.")
    if found.influences:
        print("\nAgainst an ordinary level, in points of win rate:")
    for influence in found.influences:
        print(f"  {influence.change * 100:+5.1f}  {in_plain_words(influence.feature)}")


def next_levels(
    context: Context,
    bundle: shared.BundleOrChampion = None,
    piece: shared.Piece = None,
    square: shared.Square = None,
    difficulty: Annotated[str | None, Option(help="easy, medium, hard, or a number of bits. By default, any.")] = None,
    count: Annotated[int, Option(min=0, help="How many levels.")] = 1,
    seed: Annotated[int | None, Option(min=0, help="For a repeatable sequence of levels.")] = None,
    strategy: Annotated[
        Literal["certified", "post", "solver"], Option(help="The last two are for comparison.")
    ] = "certified",
    features: shared.Features = None,
    tracking_uri: shared.TrackingUri = None,
    out: shared.Out = None,
    preset: shared.Preset = None,
    win_rate: shared.WinRate = None,
) -> None:
    """Pick levels for a player that are proven solvable. Under your own or unknown rules, the model alone picks."""
    from ..bundle.predictor import load_bundle
    from ..data.io.reader import FEN_COLUMN
    from ..game import presets
    from ..puzzles.design.win_rates import RateRange
    from ..serving.picker import LevelPicker
    from .tables import warn_of_the_unsupported, write

    if win_rate and (difficulty or strategy != "certified"):
        raise ConfigError("--win-rate takes the place of --difficulty and --strategy")
    wanted = RateRange.parse("--win-rate", win_rate) if win_rate else None
    generator = presets.preset(preset) if preset else None
    needs_a_model = bundle or strategy != "solver"
    model = load_bundle(bundle or fetched_bundle(context, None), features) if needs_a_model else None
    picker = LevelPicker(model, strategy, seed, generator)
    header = [FEN_COLUMN, "difficulty", "moves"]
    if not picker.rules.has_built_in_search:
        say(f"A bundle holds no search for rules={picker.rules.name}, so these levels are likely, and not proven.")

    if not (wanted and model):
        write(out, header, ([[cell] for cell in _cells(picker.pick(piece, square, difficulty))] for _ in range(count)))
        return
    rated = [picker.pick_by_win_rate(wanted, piece, square) for _ in range(count)]
    write(out, [*header, "winRate"], ([[cell] for cell in (*_cells(pick), round(rate, 4))] for pick, rate in rated))
    warn_of_the_unsupported(model, [pick.fen for pick, _ in rated])


def _cells(pick: "Pick") -> list[object]:
    return [pick.fen, pick.difficulty and round(pick.difficulty, 4), " ".join(pick.moves)]

"""Commands that need only the solver: generate, solve and audit."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Context, Option

from ..errors import ConfigError
from ..runtime.progress import say
from . import options as shared

if TYPE_CHECKING:
    from ..data.census import Census
    from ..data.lookalikes import Method
    from ..game.generator import Generator, LevelSource
    from ..game.variants.rule_set import RuleSet

_BYTES_A_LEVEL = 150  # disk space for a level: its output row, plus the temporary shards
_MANY_DISAGREEMENTS = 0.05  # for each label that agrees
_VALIDATION_SHARE = 0.2  # of a file, by default


def generate(
    count: Annotated[int, Option(min=0, help="How many levels.")] = 1000,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same levels.")] = 0,
    preset: Annotated[
        str | None,
        Option(
            help="endless, mixed, daily, broad, pawns, large, squads, crowded, walled, or your own in conf/preset. "
            "By default endless, or what other --rules ask for."
        ),
    ] = None,
    piece: shared.Piece = None,
    square: shared.Square = None,
    cluster: shared.Cluster = None,
    states: shared.States = shared.DEFAULT_STATES,
    memory_mb: shared.MemoryMb = shared.DEFAULT_MEMORY_MB,
    threads: shared.Threads = None,
    out: shared.Out = None,
    shape: shared.Shape = None,
    kinds: shared.Kinds = None,
    like: Annotated[
        str | None, Option(metavar="FILE", help="Make levels like this file's, from its rows. It needs no labels.")
    ] = None,
    lookalikes: Annotated[
        Literal["auto", "shuffles", "edits"], Option(help="How --like makes them. auto edits where shuffles differ.")
    ] = "auto",
    fen_column: shared.FenColumn = None,
    rules: shared.Rules = "standard",
) -> None:
    """Generate random levels, and label each as solvable or not with the solver."""
    from ..data.io.reader import FEN_COLUMN, LABEL_COLUMN
    from ..data.labelling import Labeller
    from ..data.shards import ShardStore
    from ..game.fen import to_fens
    from ..game.solver.api import Budget
    from ..game.variants.rule_set import searchable_rules
    from ..runtime.files import check_room
    from .tables import write

    if out:
        check_room(out, count * _BYTES_A_LEVEL)
    wishes = {"--preset": preset, "--shape": shape, "--kinds": kinds, "--piece": piece, "--square": square}
    if like and (given := [flag for flag, value in wishes.items() if value]):
        raise ConfigError(f"--like takes its boards and pieces from the file, so it can't go with {given[0]}")
    rule_set = searchable_rules(rules)
    if like:
        source = _like(like, lookalikes, fen_column, rule_set)
    else:
        source = _generator(rule_set.preset if preset is None else preset, shape, kinds, piece, square).under(rule_set)
    labeller = Labeller(Budget(states, memory_mb), threads, cluster, ShardStore.beside(out), rules=rule_set)
    batches = labeller.generate(source, count, seed)
    write(out, (FEN_COLUMN, LABEL_COLUMN), ((to_fens(batch.boards), batch.labels.tolist()) for batch in batches))
    labeller.shards.clear()
    if labeller.unknown:
        say(f"{labeller.unknown:,} levels ran out of search budget, and were replaced by later ones.")


def _generator(preset: str, shape: str | None, kinds: str | None, piece: str | None, square: str | None) -> "Generator":
    from ..game import presets
    from ..game.weights import parse_weights

    generator = presets.preset(preset)
    if shape is not None:
        generator = generator.on_boards(parse_weights(shape))
    if kinds is not None:
        generator = generator.with_kinds(kinds)
    return generator.starting_with(piece or generator.piece, square or generator.square)


def _like(file: str, method: "Method", fen_column: str | None, rules: "RuleSet") -> "LevelSource":
    from ..data.io.reader import Columns
    from ..pipeline.evaluation.resemblance import choose_lookalikes, describe_method, resemblance_warning
    from .tables import read_distinct

    levels = read_distinct(file, Columns(fen_column), with_labels=False, rules=rules).levels
    source, comparisons = choose_lookalikes(levels.boards, rules, method)
    say(f"Each level is made from one of the file's {len(levels):,}, by {describe_method(source.edit_share)}.")
    if warning := resemblance_warning(comparisons):
        say(f"Warning: {warning}")
    return source


def solve(
    file: shared.LevelFile,
    shortest: Annotated[bool, Option("--shortest", help="Find solutions with the fewest moves.")] = False,
    difficulty: Annotated[bool, Option("--difficulty", help="Add each level's bits and number of solutions.")] = False,
    exact_states: Annotated[
        int, Option(min=0, help="The budget for each exact difficulty. Past it, the bits are sampled.")
    ] = 100_000,
    states: shared.States = shared.DEFAULT_STATES,
    memory_mb: shared.MemoryMb = shared.DEFAULT_MEMORY_MB,
    threads: shared.Threads = None,
    fen_column: shared.FenColumn = None,
    out: shared.Out = None,
    rules: shared.Rules = "standard",
) -> None:
    """Find out exactly whether each level in a file is solvable, and give a solution."""
    from ..data.io.reader import FEN_COLUMN, Columns
    from ..game.solver.api import Budget
    from ..game.solver.verdict import Status
    from ..game.variants.rule_set import searchable_rules
    from .answering import RATING_COLUMNS, RowSolver
    from .tables import Faults, read, write_answers

    solver = RowSolver(Faults(file), Budget(states, memory_mb), threads, searchable_rules(rules), exact_states)
    if difficulty:
        solver.rules.require_standard("--difficulty")
    header = [FEN_COLUMN, "status", "moves", *(RATING_COLUMNS if difficulty else [])]
    chunks = read(file, Columns(fen_column, keeps_the_rest=True))
    write_answers(out, header, chunks, lambda rows: solver.solved(rows, shortest, difficulty), solver.faults)
    say(", ".join(f"{solver.statuses[status]:,} {status}" for status in Status))
    if solver.estimates:
        say(f"Sampled to within half a bit, and marked exact=False: {solver.estimates:,}.")
    if solver.unrated:
        say(f"Too large to rate: {solver.unrated:,}. With up to three white pieces, more --exact-states may help.")


def audit(
    context: Context,
    file: shared.LevelFile,
    states: shared.States = shared.DEFAULT_STATES,
    memory_mb: shared.MemoryMb = shared.DEFAULT_MEMORY_MB,
    threads: shared.Threads = None,
    fen_column: shared.FenColumn = None,
    label_column: shared.LabelColumn = None,
    true_labels: shared.TrueLabels = None,
    false_labels: shared.FalseLabels = None,
    levels: shared.LevelTable = None,
    id_column: shared.IdColumn = None,
    out: shared.Out = None,
    rules: shared.Rules = "standard",
    max_fpr: Annotated[
        float, Option(min=1e-6, max=1, help="Say whether the file has enough unsolvable levels for this cap.")
    ] = 0.001,
) -> None:
    """Check a file's labels with the solver, and say what is in the file."""
    from ..data.io.reader import FEN_COLUMN
    from ..game.solver.api import Budget
    from ..game.variants.rule_set import find_rules
    from .answering import RowSolver
    from .tables import Faults, columns_of, read, write_answers

    columns = columns_of(context.params, keeps_the_rest=True)
    solver = RowSolver(Faults(file), Budget(states, memory_mb), threads, find_rules(rules), columns=columns)
    chunks = read(file, columns, "required")
    write_answers(out, (FEN_COLUMN, "label", "status", "agrees", "moves"), chunks, solver.audited, solver.faults)
    counts = solver.agreements
    say(f"{counts[True]:,} labels agree, {counts[False]:,} disagree, and {counts[None]:,} could not be checked")
    if counts[False] > _MANY_DISAGREEMENTS * counts[True]:
        say(f"They were checked under rules={rules}. If your game has other rules, name those with --rules.")
    findings = solver.census.findings() | {"The cap": _enough_for(max_fpr, solver.census, solver.rules)}
    say("\n".join(f"  {label + ':':9} {text}" for label, text in findings.items()))


def _enough_for(max_fpr: float, census: "Census", rules: "RuleSet") -> str:
    from ..ensemble.intervals import percent
    from ..ensemble.thresholds import FALSE_POSITIVES_TO_BACK_A_CAP

    to_validate = round(FALSE_POSITIVES_TO_BACK_A_CAP / max_fpr)
    needed = round(to_validate / _VALIDATION_SHARE)
    found = census.distinct_unsolvable
    facts = (
        f"Tuning for an FPR of {percent(max_fpr)} takes {to_validate:,} unsolvable validation levels, "
        f"so {needed:,} in all. The file has {found:,}."
    )
    if found >= needed:
        return f"{facts} That is enough."
    if rules.name == "unknown":
        return f"{facts} Label more, or choose a higher cap."
    return f"{facts} Training makes more like them, unless data.labels=given."

"""Turns boards into the feature tables that members learn from."""

from ...data.levels import Levels
from ...data.mapped import write_mapped
from ...features.sets import find_features
from .. import artifacts
from ..config.schema import Config
from ..engine.artifact import Artifact, Files
from ..engine.stage import stage

_FEWEST_TO_WATCH = 10_000


@stage(
    settings=["features", "data.has_lookalikes"],
    inputs=[artifacts.AUGMENTED, artifacts.VALIDATION, artifacts.WIDENED["validation"]],
    outputs=[artifacts.WATCHED, *artifacts.TABLES],
)
def features(config: Config, files: Files) -> None:
    """Compute the features of the training levels, and of the validation levels that members watch as they fit."""
    chosen = find_features(config.features)

    def write(levels: Levels, table: Artifact) -> None:
        shape = (len(levels), len(chosen.columns))
        write_mapped(files.path(table), shape, lambda rows: chosen.table(levels.boards[rows]))

    watched = files.read(artifacts.VALIDATION)
    if config.data.has_lookalikes:  # the file's own rows may be few, or all solvable
        widened = files.read(artifacts.WIDENED["validation"])
        watched = Levels(widened.boards, widened.labels)[: max(len(watched), _FEWEST_TO_WATCH)]
    files.write(artifacts.WATCHED, watched)
    write(files.read(artifacts.AUGMENTED), artifacts.TRAIN_TABLE)
    write(watched, artifacts.VALIDATION_TABLE)

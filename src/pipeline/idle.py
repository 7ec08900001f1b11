"""Settings that a user has changed, and that can't change this run."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .config import Config


def idle_warnings(config: "Config") -> list[str]:
    """One sentence for each override that can have no effect."""
    typed = {override.partition("=")[0].lstrip("+") for override in config.overrides}
    if config.resampler != "random":  # it may come from an experiment file, or through DVC
        typed.add("resampler")
    return [
        f"{key} has no effect, because {cause}."
        for idle, cause in _idle_settings(config).items()
        for key in sorted(typed)
        if key == idle or key.startswith(f"{idle}.")
    ]


def _idle_settings(config: "Config") -> dict[str, str]:
    """For each key or section that this run doesn't use, why not."""
    idle: dict[str, str] = {}
    members = config.members
    if not any(member.oversample for member in members.values()):
        idle["resampler"] = "no member oversamples; try +experiment=xgb_oversample, or +members.NAME.oversample=true"
    if not any(member.search for member in members.values()):
        idle["search.trials"] = "no member has a search range"
    if not config.search.trials:
        idle |= {f"members.{name}.search": "search.trials is 0" for name in members}
    if not any(member.build().is_network for member in members.values()):
        idle |= dict.fromkeys(["device", "budget.minutes", "budget.network_share"], "no member is a network")
    if config.threshold.rule != "guaranteed":
        keys = ("threshold.confidence", "threshold.calibration_share")
        idle |= dict.fromkeys(keys, "only threshold=guaranteed uses it")
    if config.split.folds:
        idle["split.test"] = "split.folds sets the size of the test split"
    if len(members) == 1:
        idle["voting"] = "there is only one member"
    if parts := config.generator.mix.values():
        for key in set.intersection(*map(set, parts)):
            idle[f"generator.{key}"] = "each part of generator.mix has its own"
    if all(part.black_fill for _, part in config.generator.parts()):
        idle["generator.black_share"] = "black_fill replaces it"
    return idle | _idle_data_settings(config)


def _idle_data_settings(config: "Config") -> dict[str, str]:
    data = config.data
    if data.path is None:
        keys = ("labels", "fen_column", "label_column", "max_reject_share", "max_disputed_share", "lookalikes")
        return {f"data.{key}": "there is no data.path, so the levels are generated" for key in keys}
    is_streamed = any(member.stream not in (False, "auto") for member in config.members.values())
    is_generating = data.fresh_levels or config.augment.mined_levels or is_streamed
    idle = {}
    if data.has_lookalikes:
        idle = dict.fromkeys(
            ["generator", "preset"], "further levels are made from the file's rows; see data.lookalikes"
        )
    else:
        idle["data.levels"] = "the levels come from data.path"
        if not (is_generating or config.augment.designed_levels):
            idle["data.seed"] = idle["data.levels"]
    if data.labels not in (None, "correct"):
        idle["data.max_disputed_share"] = "only data.labels=correct uses it"
    return idle

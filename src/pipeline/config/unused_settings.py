"""Finds the settings that the user overrode but that have no effect on this run."""

from ...features.views import PLAY
from ...models.estimator import Estimator
from .building import is_built_in
from .schema import Config, RunSettings
from .sections import Member


def unused_settings(config: RunSettings) -> list[str]:
    """Return one sentence for each override that can have no effect."""
    if not isinstance(config, Config):
        return []
    typed = {override.partition("=")[0].lstrip("+") for override in config.overrides}
    if config.resampler != "random":  # it may come from an experiment file, or through DVC
        typed.add("resampler")
    return [
        f"{key} has no effect, because {cause}."
        for unused, cause in _causes(config).items()
        for key in sorted(typed)
        if key == unused or key.startswith(f"{unused}.")
    ]


def _causes(config: Config) -> dict[str, str]:
    """Return each key or section that this run doesn't use, with the reason."""
    unused: dict[str, str] = {}
    members = config.members
    if not any(member.oversample for member in members.values()):
        unused["resampler"] = "no member oversamples; try +experiment=xgb_oversample, or +members.NAME.oversample=true"
    if not any(member.search for member in members.values()):
        unused["search.trials"] = "no member has a search range"
    if not config.search.trials:
        unused |= {f"members.{name}.search": "search.trials is 0" for name in members}
    if not any(map(_may_use_device_and_time, members.values())):
        unused |= dict.fromkeys(["device", "budget.network_share"], "no member is a network")
        if config.data.levels != config.budget.levels:
            unused["budget.minutes"] = "no member is a network, and data.levels is not null"
    if not config.rule_set.symmetries:
        unused["augment.symmetry"] = f"rules={config.rules} declares no symmetries"
    if config.threshold.rule != "guaranteed":
        keys = ("threshold.confidence", "threshold.calibration_share")
        unused |= dict.fromkeys(keys, "only threshold=guaranteed uses it")
    if config.split.order_by:
        unused["split.stratify"] = "split.order_by holds out the newest rows"
    else:
        unused["split.order_format"] = "split.order_by names no column"
    if config.split.folds:
        unused["split.test"] = "split.folds sets the size of the test split"
    # The weighted rule also calibrates in its own way, and only some rules take a player's win as final.
    if (
        len(members) == 1
        and config.voting != "weighted"
        and all(each.build().view != PLAY for each in members.values())
    ):
        unused["voting"] = "there is only one member"
    if parts := config.generator.mix.values():
        for key in set.intersection(*map(set, parts)):
            unused[f"generator.{key}"] = "each part of generator.mix has its own"
    if all(part.black_fill for _, part in config.generator.parts()):
        unused["generator.black_share"] = "black_fill replaces it"
    return unused | _data_causes(config)


def _may_use_device_and_time(member: Member) -> bool:
    """Return whether a member may use `device` and `budget`. Networks do, and a user's own model is given both."""
    model = member.build()
    return model.is_network or not (isinstance(model, Estimator) or is_built_in(type(model).__module__))


def _data_causes(config: Config) -> dict[str, str]:
    data = config.data
    if data.path is None:
        keys = ["labels", "fen_column", "label_column", "true_labels", "max_reject_share", "max_disputed_share"]
        keys += ["false_labels", "player_column", "attempts_column", "levels_path", "id_column"]
        keys = ["lookalikes", *(() if data.extra_path else keys)]
        return {f"data.{key}": "there is no data.path, so the levels are generated" for key in keys}
    if data.target == "win_rate":
        keys = ["data.lookalikes", "data.fresh_levels", "generator", "preset", "augment", "threshold", "voting"]
        return dict.fromkeys(keys, "a win rate is learned from the log's attempts alone")
    if not data.adds_levels:
        keys = ["data.levels", "data.lookalikes", "data.fresh_levels", "data.max_disputed_share", "generator", "preset"]
        keys += [f"augment.{key}" for key in ("mined_levels", "near_misses", "synthetic_unsolvables")]
        return dict.fromkeys(keys, f"under data.labels={data.labels} the file's levels stay as they are, and alone")
    is_streamed = any(member.stream not in (False, "auto") for member in config.members.values())
    is_generating = data.fresh_levels or config.augment.mined_levels or is_streamed
    unused = {}
    if data.has_lookalikes:
        unused = dict.fromkeys(
            ["generator", "preset"], "further levels are made from the file's rows; see data.lookalikes"
        )
    else:
        unused["data.levels"] = "the levels come from data.path"
        if not is_generating:
            unused["data.seed"] = unused["data.levels"]
    if data.labels not in (None, "correct"):
        unused["data.max_disputed_share"] = "only data.labels=correct uses it"
    return unused

"""Fills in the settings whose defaults depend on `rules`."""

from dataclasses import asdict
from typing import Any

from ...game.generator import DEFAULT_PRESET, Generator
from ...game.presets import preset
from ...game.variants.rule_set import UNKNOWN, RuleSet, find_rules

_AUTO = "auto"
_LEVELS = 50_000
_LEVELS_UNDER_OTHER_RULES = 10_000  # their search takes milliseconds for each level, and not microseconds


def with_defaults_of_the_rules(values: dict[str, Any], typed: list[str]) -> dict[str, Any]:
    """Return a config's raw values with each `auto` replaced. `typed` lists the keys that the user overrode."""
    rules = find_rules(str(values.get("rules", "standard")))
    data = dict(values["data"])
    filled = values | {"data": data}
    if data["levels"] == _AUTO:
        data["levels"] = _LEVELS if rules.is_standard else _LEVELS_UNDER_OTHER_RULES
    if rules == UNKNOWN and data["labels"] is None:
        data["labels"] = "given"
    if values["prefilter"] == _AUTO:
        filled["prefilter"] = "graph" if rules.is_standard else "none"
    if values["features"] == _AUTO:
        filled["features"] = _features_for(rules)
    if not rules.is_standard and "preset" not in typed:
        filled["generator"] = _generator_for(rules, values["generator"], typed)
    return filled


def _features_for(rules: RuleSet) -> str:
    if rules.is_standard:
        return "aggregates"
    return rules.name if rules.has_built_in_search else "twins"


def _generator_for(rules: RuleSet, settings: dict[str, Any], typed: list[str]) -> dict[str, Any]:
    """Put the rules' own preset in place of the default one, whose large boards their search would take hours over.

    Each key of `generator` that the user changed stays as they set it.
    """
    if list(settings["mix"]) != list(preset(DEFAULT_PRESET).mix):  # an experiment has chosen another preset
        return settings
    defaults = asdict(Generator())
    defaults["shapes"] |= {"frame": 0}
    changes = {
        key: value
        for key, value in settings.items()
        if key != "mix" and (f"generator.{key}" in typed or value != _listed(defaults.get(key)))
    }
    return asdict(preset(rules.preset)) | changes


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value

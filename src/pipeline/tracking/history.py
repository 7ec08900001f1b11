"""The record of which model has held an alias, when and why. It is kept in the registered model's tags."""

import json
from datetime import UTC, datetime
from typing import Literal, NamedTuple, TypeAlias

from mlflow.entities.model_registry import ModelVersion

from ...errors import TrackingError
from .finding import REGISTERED_MODEL, aliases, registered_version
from .store import Store

How: TypeAlias = Literal["promoted", "forced", "rolled back", "set elsewhere"]

_LONGEST_REASON = 2000  # MLflow limits the length of a tag


class Handover(NamedTuple):
    """One change of an alias: the model that got it, and how."""

    when: str  # in UTC; blank if the alias was set by hand, or by a release that kept no history
    version: str
    run_id: str
    name: str
    how: How
    why: str


def history(store: Store, alias: str) -> list[Handover]:
    """Return an alias's changes, oldest first. The last is the model that has the alias now."""
    tags = store.get_registered_model(REGISTERED_MODEL).tags if aliases(store) else {}
    records = [json.loads(tags[key]) for key in sorted(tags) if key.startswith(f"history.{alias}.")]
    handovers = [Handover(**record) for record in records]
    current = registered_version(store, f"@{alias}")
    if current and not (handovers and handovers[-1].version == str(current.version)):
        handovers.append(_handover(current, "set elsewhere", why="")._replace(when=""))
    return handovers


def predecessor(handovers: list[Handover]) -> Handover | None:
    """Return the model that a rollback would restore. One that was rolled back from is never restored."""
    holders: list[Handover] = []
    for handover in handovers:
        if handover.how == "rolled back" or (holders and holders[-1].run_id == handover.run_id):
            holders.pop()
        if handover.how != "rolled back":
            holders.append(handover)
    return holders[-2] if len(holders) > 1 else None


def hand_over(store: Store, alias: str, version: ModelVersion, how: How, why: str) -> None:
    """Give an alias to a version, and record that. The caller must hold the alias's lock."""
    earlier = history(store, alias)
    if earlier and earlier[-1].version == str(version.version) and alias in aliases(store):
        return
    if len(why) > _LONGEST_REASON:
        raise TrackingError(f"a reason can have at most {_LONGEST_REASON} characters, and this has {len(why):,}")
    store.set_registered_model_alias(REGISTERED_MODEL, alias, version.version)
    handovers = [*earlier, _handover(version, how, why)]
    # The change before this one is written too, since it has no tag yet if it was made elsewhere.
    for number, handover in list(enumerate(handovers))[-2:]:
        record = json.dumps(handover._asdict(), ensure_ascii=False)
        store.set_registered_model_tag(REGISTERED_MODEL, f"history.{alias}.{number:06}", record)


def _handover(version: ModelVersion, how: How, why: str) -> Handover:
    when = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S")
    return Handover(when, str(version.version), str(version.run_id), version.tags.get("run_name", ""), how, why)

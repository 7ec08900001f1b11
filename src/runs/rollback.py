"""Implements `rollback`: gives an alias back to the model that had it before."""

from ..bundle.archive import open_archive
from ..errors import TrackingError
from ..pipeline.tracking.alias_lock import alias_lock
from ..pipeline.tracking.finding import REGISTERED_MODEL, downloaded_bundle, run_in_store
from ..pipeline.tracking.history import Handover, hand_over, history, predecessor
from ..pipeline.tracking.registry import version_of
from ..pipeline.tracking.store import Store, connected


def history_of(alias: str, uri: str | None) -> list[Handover]:
    """Return an alias's changes, oldest first. Raise `TrackingError` if no model has had it."""
    with connected(uri) as store:
        return _existing_history(store, alias)


def roll_back(alias: str, reason: str, uri: str | None) -> Handover:
    """Restore the model that had the alias before, without judging it. Return the record of that change."""
    with connected(uri, "write") as store:
        _existing_history(store, alias)  # so that a mistyped alias creates nothing
        with alias_lock(store, alias):
            handovers = history(store, alias)
            earlier = predecessor(handovers)
            if earlier is None:
                raise TrackingError(
                    f"no model is recorded as having had {alias} before version {handovers[-1].version}. "
                    "To choose one yourself: echochess promote RUN --force"
                )
            uri_of_model = f"models:/{REGISTERED_MODEL}/{earlier.version}"
            with downloaded_bundle(store, uri_of_model) as (_, path), open_archive(path) as archive:
                archive.verify()  # never put a missing or damaged model in service

            run = run_in_store(store, earlier.run_id)
            version = version_of(store, run) if run else store.get_model_version(REGISTERED_MODEL, earlier.version)
            hand_over(store, alias, version, "rolled back", reason or f"in place of version {handovers[-1].version}")
            return history(store, alias)[-1]


def _existing_history(store: Store, alias: str) -> list[Handover]:
    handovers = history(store, alias)
    if not handovers:
        raise TrackingError(f"no model has had the alias {alias!r}; `echochess promote` gives it to one")
    return handovers

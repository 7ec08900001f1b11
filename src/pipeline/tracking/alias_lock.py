"""A lock that lets only one promotion at a time change an MLflow model alias, in any kind of registry.

MLflow has no compare-and-set for aliases, so the lock is made of tags. A process adds its own tag, and holds the lock
if it then sees no other. It keeps changing that tag as a heartbeat. A tag that stops changing was left by a killed
process, and is removed.
"""

import random
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

from mlflow.exceptions import MlflowException

from ...runtime.progress import say
from .finding import REGISTERED_MODEL
from .store import Store, unless

BEAT_SECONDS = 2.0
_BEATS_TO_BE_DEAD = 10


@contextmanager
def alias_lock(store: Store, alias: str) -> Iterator[None]:
    """Wait until no other promotion is working on this alias, and keep the others out during the block."""
    with unless("RESOURCE_ALREADY_EXISTS"):
        store.create_registered_model(REGISTERED_MODEL)
    prefix = f"promoting.{alias}."
    ours = prefix + uuid.uuid4().hex
    is_over = threading.Event()

    def beat() -> None:
        for number in count(1):
            if is_over.wait(BEAT_SECONDS):
                return
            with suppress(MlflowException):  # the next beat may get through
                store.set_registered_model_tag(REGISTERED_MODEL, ours, number)

    heart = threading.Thread(target=beat, daemon=True)
    try:
        _acquire(store, prefix, ours)
        heart.start()
        yield
    finally:
        is_over.set()
        if heart.is_alive():
            heart.join()
        store.delete_registered_model_tag(REGISTERED_MODEL, ours)


def _acquire(store: Store, prefix: str, ours: str) -> None:
    def others() -> set[tuple[str, str]]:
        tags = store.get_registered_model(REGISTERED_MODEL).tags
        return {(key, value) for key, value in tags.items() if key.startswith(prefix) and key != ours}

    first_seen: dict[tuple[str, str], float] = {}
    while True:
        rivals = others()
        if not rivals:
            store.set_registered_model_tag(REGISTERED_MODEL, ours, 0)
            if not others():
                return
            store.delete_registered_model_tag(REGISTERED_MODEL, ours)
        elif not first_seen:
            say("Waiting for another promotion to finish...")
        for rival in rivals:
            if time.monotonic() - first_seen.setdefault(rival, time.monotonic()) > _BEATS_TO_BE_DEAD * BEAT_SECONDS:
                store.delete_registered_model_tag(REGISTERED_MODEL, rival[0])
        time.sleep(random.uniform(0, BEAT_SECONDS / 2))  # a random wait keeps two processes from colliding again

import threading

import pytest

from echochess.runtime.parallel import one_ahead


def test_the_next_item_is_made_while_the_caller_has_the_last_and_an_error_keeps_its_place():
    made = [threading.Event() for _ in range(3)]

    def items():
        for number, event in enumerate(made):
            event.set()
            yield number
        raise ValueError("line 4")

    ahead = one_ahead(items())
    assert next(ahead) == 0
    assert made[1].wait(60)
    assert not made[2].is_set()
    assert [next(ahead), next(ahead)] == [1, 2]
    with pytest.raises(ValueError, match="line 4"):
        next(ahead)

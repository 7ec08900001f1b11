import signal
from contextlib import suppress

import pytest

from echochess.runtime.exits import stoppable


def test_a_signal_that_a_library_swallows_still_stops_the_run():
    with pytest.raises(SystemExit, match="143"), stoppable(), suppress(BaseException):
        signal.raise_signal(signal.SIGTERM)

import io
import sys

import pytest
import tqdm.std

from echochess.runtime.progress import progress_bar, say


@pytest.fixture
def seconds(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(tqdm.std, "time", lambda: now[0])
    return now


def work(seconds, stream, monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream)
    with progress_bar("solving", 4, " levels") as bar:
        say("early")
        for _ in range(2):
            seconds[0] += 11
            bar.update()
        say("late")
    return stream.getvalue()


def test_a_log_gets_whole_lines_with_a_time_estimate(seconds, monkeypatch):
    early, first, second, late, end = work(seconds, io.StringIO(), monkeypatch).split("\n")
    assert (early, late, end) == ("early", "late", "")
    assert first.startswith("solving:  25% 1/4 [00:11<00:33")
    assert "\r" not in first + second


def test_on_a_terminal_a_notice_has_a_line_to_itself(seconds, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    *lines, _ = work(seconds, terminal, monkeypatch).split("\n")
    assert [line.rpartition("\r")[2] for line in lines] == ["early", "late"]
    assert "solving" not in lines[0]
    assert "2/4" in lines[1]

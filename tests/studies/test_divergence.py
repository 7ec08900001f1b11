import json
import math
from pathlib import Path

import pytest

from echochess import train
from echochess.models.torch_loop import Schedule
from tests.studies.chess_support import needs_stockfish


@pytest.mark.slow
@needs_stockfish
def test_a_study_that_diverges_says_so(monkeypatch, capsys):
    monkeypatch.setattr(Schedule, "rate", lambda _, progress: 0.001 if progress < 1 / 2 else math.inf)
    small = ("study.games=30", "study.model.widths=[8]", "study.model.epochs=2")
    train("+experiment=chess_mlp", *small, "output_dir=run")
    report = json.loads(Path("run/report.json").read_text())
    assert report["losses"][-1]["validation"] is None
    assert len(report["warnings"]) == 1
    for text in (*report["warnings"], capsys.readouterr().err, Path("run/report.html").read_text()):
        assert "diverged in epoch 2" in text

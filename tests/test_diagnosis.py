"""The scores of benchmarks/diagnosis.py, on the profiles that a physical GPU gave."""

import sys

import pytest
from support.backends import ROOT

sys.path.insert(0, str(ROOT / "benchmarks"))
from diagnosis import MEASURES, RECORDED, score_set


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "least"), [("host", (32, 32, 11, 43, 30)), ("blind", (12, 12, 4, 16, 12))]
)
def test_the_scores_are_those_of_the_manual(name, least):
    scores = score_set(RECORDED / name)
    for measure, count in zip(MEASURES, least, strict=True):
        assert sum(bool(getattr(score, measure)) for score in scores) >= count, measure
    assert all(score.timed for score in scores if "resnet" in score.name or "llama" in score.name)

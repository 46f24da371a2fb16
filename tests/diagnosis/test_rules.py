import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import faultshot
from faultshot.diagnosis.answer import ModelAnswer
from faultshot.diagnosis.rules import decide, unusable
from faultshot.findings import SEVERITIES, Detection, Finding
from faultshot.physics import detectors


def finding(fault, confirmed=True, severity="alert", score=1):
    return Finding(fault, confirmed, severity, "part", f"It has {fault}.", "Mend it.", score)


findings = st.builds(
    finding,
    st.sampled_from(["outer", "inner", "bearing", "unbalance", "level"]),
    st.booleans(),
    st.sampled_from(SEVERITIES[1:]),
    st.floats(0, 1e3),
)
detections = st.builds(
    Detection,
    findings=st.lists(findings, max_size=4).map(tuple),
    blind=st.sampled_from([None, "Too short."]),
    standing=st.sampled_from([None, None, "It stands."]),
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(detections)
def test_with_no_model_the_findings_decide(detection):
    answer = decide("a.wav", detection)
    json.dumps(answer.to_json(), allow_nan=False)
    assert sum(answer.probabilities.values()) == pytest.approx(1)
    assert answer.summary
    if detection.standing:
        assert (answer.status, answer.running, answer.findings) == ("unknown", False, ())
        assert answer.severity is answer.verdict is None
        return
    levels = [SEVERITIES.index(own.severity) for own in answer.findings]
    assert levels == sorted(levels, reverse=True)
    assert answer.severity == (
        SEVERITIES[levels[0]] if levels else None if detection.blind else "ok"
    )
    assert (answer.verdict == "healthy") == (answer.severity == "ok")
    sure = [own.fault for own in answer.findings if own.confirmed]
    if answer.findings:
        assert (answer.status, answer.verdict) == (
            ("diagnosed", sure[0]) if sure else ("uncertain", None)
        )
    if answer.verdict:
        assert answer.probabilities[answer.verdict] == max(answer.probabilities.values())


def test_the_rank_orders_every_kind_of_answer():
    worst_first = [
        decide("", Detection((finding("level", False, "danger"),))),
        decide("", Detection((finding("outer", score=5),))),
        decide("", Detection((finding("outer", score=2),))),
        decide("", Detection((finding("unbalance", False, score=9),))),
        decide("", Detection((finding("outer", False, "watch"),))),
        decide("", Detection(blind="Too short.")),
        unusable("", "Flat."),
        decide("", Detection(standing="It stands.")),
        decide("", Detection()),
    ]
    ranks = [answer.rank for answer in worst_first]
    assert ranks == sorted(set(ranks), reverse=True)


def test_findings_stand_beside_a_model_that_is_torn():
    torn = ModelAnswer("uncertain", reason="Torn.", probabilities={"IR2": 0.5, "IR5": 0.5})
    answer = decide("", Detection((finding("inner"),)), torn)
    assert (answer.status, answer.verdict, answer.severity) == ("uncertain", None, "alert")
    assert answer.summary == "It has inner. Mend it. Torn."


@pytest.mark.parametrize("bad", [math.nan, math.inf])
@pytest.mark.parametrize("where", ["probability", "novelty"])
def test_a_number_that_is_not_finite_is_no_verdict(bad, where):
    chances = {"healthy": bad if where == "probability" else 1.0}
    novelty = bad if where == "novelty" else 0
    own = ModelAnswer("diagnosed", "healthy", True, probabilities=chances, novelty=novelty)
    answer = decide("", Detection(), own)
    assert (answer.status, answer.verdict, answer.severity) == ("unknown", None, None)
    json.dumps(answer.to_json(), allow_nan=False)


def test_ok_says_what_was_not_checked():
    answer = decide("", Detection(not_checked=("The level is not known.",)))
    assert answer.summary == "No fault was found. The level is not known."


def test_a_new_detector_is_one_line_in_the_table(record, monkeypatch):
    def seal(summary):
        return Detection((finding("seal rub", score=float(summary.rms[0])),))

    monkeypatch.setattr(detectors, "DETECTORS", (*detectors.DETECTORS, seal))
    (answer,) = faultshot.diagnose(record("healthy"))
    assert (answer.verdict, answer.severity) == ("seal rub", "alert")
    assert "Mend it." in answer.summary


@pytest.mark.parametrize("kind", ["hiss", "hum"])
def test_a_loose_lead_is_not_cleared(kind):
    signal = np.random.default_rng(0).standard_normal(40_000)
    signal += (kind == "hum") * 5 * np.sin(2 * np.pi * 50 * np.arange(40_000) / 12_800)
    (answer,) = faultshot.diagnose(faultshot.Recording(signal, 12_800, rpm=1480, bearing="6205"))
    assert (answer.verdict, answer.severity) == (None, None)

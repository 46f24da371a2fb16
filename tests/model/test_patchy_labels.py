"""Labels as a plant has them: healthy at every speed, and a fault at one or none. All simulated."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import faultshot
from faultshot import InputError, UsageError

SPEEDS = (1200, 1500, 1800, 2400)
FAULTS = ("inner", "outer", "gear", "ball", "unbalance")


@pytest.fixture(scope="module")
def clip(record):
    @cache
    def make(fault, rpm, seed=0, label=None, **simulation):
        known = {"label": label or fault}
        seed = 100 * rpm + 10 * seed + len(fault)  # No two recordings share their noise.
        return record(fault, rpm=rpm, seed=seed, seconds=2, known=known, **simulation)

    return make


def verdicts(model, recordings):
    return [answer.verdict for answer in model.diagnose(recordings, jobs=1)]


@pytest.mark.parametrize("seed", range(6))
def test_healthy_examples_at_more_speeds_never_turn_a_fault_into_healthy(clip, seed):
    random = np.random.default_rng(seed)
    first, *others = random.permutation(SPEEDS).tolist()
    taught = random.choice(FAULTS, random.integers(1, 4), replace=False).tolist()
    known = [clip("healthy", first)]
    known += [clip(fault, first if seed % 2 else int(random.choice(SPEEDS))) for fault in taught]
    tests = [clip(f, rpm, 1, severity=s) for f in FAULTS for rpm in others for s in (0.7, 1)]
    before = verdicts(faultshot.train(known), tests)
    after = verdicts(faultshot.train(known + [clip("healthy", rpm) for rpm in others]), tests)
    assert [
        t.file for t, a, b in zip(tests, before, after, strict=True) if a != b == "healthy"
    ] == []


def test_faults_taught_at_one_speed_are_named_where_only_healthy_was_recorded(clip):
    known = [clip("healthy", rpm) for rpm in SPEEDS] + [clip("inner", 1800), clip("outer", 1800)]
    tests = [clip(state, rpm, 1) for state in ("healthy", "inner", "outer") for rpm in SPEEDS[1:]]
    assert verdicts(faultshot.train(known), tests) == [test.label for test in tests]


def test_a_label_does_not_win_by_being_alone_at_its_speed(clip):
    model = faultshot.train([clip("healthy", 1800), clip("outer", 1500)])
    assert verdicts(model, [clip("healthy", 1800, 1), clip("outer", 1500, 1)]) == [
        "healthy",
        "outer",
    ]
    assert verdicts(model, [clip("outer", 1800, 1, severity=0.5)]) != ["healthy"]
    assert verdicts(model, [clip("healthy", 1500, 1)]) != ["outer"]


def test_a_baseline_clears_only_repeats_and_says_what_to_record(clip):
    model = faultshot.train([clip("healthy", 1800, label="gesund")])
    tests = [clip("healthy", 1800, 1), clip("inner", 1800, 1), clip("healthy", 900, 1)]
    healthy, faulty, slow = model.diagnose(tests, bearing="6205")
    assert (healthy.verdict, healthy.severity) == ("gesund", "ok")
    assert (faulty.verdict, faulty.findings[0].fault, faulty.severity) == (None, "inner", "alert")
    assert (slow.verdict, slow.findings) == (None, ())
    assert "near 900 rpm" in slow.reason


def test_no_verdict_depends_on_what_the_labels_are_called(clip):
    tests = [clip(state, rpm, 1) for state in ("healthy", *FAULTS) for rpm in (1500, 1800)]
    outcomes = []
    for names in (("healthy", "inner"), ("spur1", "正常"), ("outer race", "good")):
        states = dict(zip(names, ("healthy", "inner"), strict=True))
        model = faultshot.train([clip(state, 1800, label=name) for name, state in states.items()])
        answers = model.diagnose(tests, bearing="6205", jobs=1)
        outcomes.append([(answer.status, states.get(answer.verdict)) for answer in answers])
    assert outcomes[0] == outcomes[1] == outcomes[2]


def test_the_healthy_labels_decide_severity_and_are_stored(clip, tmp_path):
    known = [clip("healthy", 1800, label="as new"), clip("gear", 1800, label="case 7")]
    tests = [clip("healthy", 1800, 1), clip("gear", 1800, 1)]
    assert faultshot.train(known).diagnose(tests)[0].severity is None
    faultshot.train(known, healthy="AS NEW").save(tmp_path / "model")
    healthy, faulty = faultshot.load(tmp_path / "model").diagnose(tests)
    assert (healthy.severity, faulty.severity, faulty.findings[0].fault) == (
        "ok",
        "alert",
        "case 7",
    )
    with pytest.raises(UsageError, match="The labels are: as new, case 7"):
        faultshot.train(known, healthy="new")


def test_a_lone_label_is_a_baseline_unless_it_names_a_fault(clip):
    model = faultshot.train(clip("healthy", 1800, label="spur1"))
    model.enroll(clip("gear", 1800, label="spur2"))
    assert model.sound_labels == ("spur1",)
    with pytest.raises(InputError, match="only one label, 'outer', in outer-1800"):
        faultshot.train(clip("outer", 1800))


def test_a_recording_torn_between_faults_has_their_finding_and_outranks_healthy(clip):
    twins = [clip("inner", 1800, specimen=n, label=f"IR{n}") for n in (1, 2)]
    model = faultshot.train([clip("healthy", 1800), *twins], bearing="6205")
    tests = [clip("inner", 1800, 1, machine=3), clip("healthy", 1800, 1)]
    torn, healthy = model.diagnose(tests, bearing="6205")
    assert (torn.verdict, torn.findings[0].fault, torn.findings[0].confirmed) == (
        None,
        "inner",
        True,
    )
    assert torn.findings[0].action and torn.rank > healthy.rank


@pytest.mark.parametrize(
    ("units", "gain", "cleared"),
    [
        (("g", "g"), 1.3, True),
        (("g", "m/s2"), 9.81, True),
        (("g", "g"), 10, False),
        (("m/s2", "g"), 1, False),
        (("g", None), 10, True),
        ((None, None), 1000, True),
    ],
)
def test_level_counts_only_where_both_sides_have_a_unit(clip, units, gain, cleared):
    known, later = clip("healthy", 1800), clip("healthy", 1800, 1)
    model = faultshot.train(replace(known, units=units[:1]))
    (answer,) = model.diagnose(replace(later, signal=gain * later.signal, units=units[1:]))
    assert (answer.verdict == "healthy") == cleared
    assert ("change" in {finding.fault for finding in answer.findings}) != cleared


@pytest.mark.parametrize(("seconds", "rate"), [(0.1, 25_600), (0.64, 12_800), (0.1, 4800)])
def test_short_captures_train_and_diagnose(record, seconds, rate):
    def captures(seeds):
        return [record(f, seconds=seconds, rate=rate, seed=n) for f in states for n in seeds]

    states = ("healthy", "outer")
    model = faultshot.train(captures(range(4)))
    answers = model.diagnose(captures([7, 8]), jobs=1)
    assert model.window == round(seconds * rate)
    assert [max(a.probabilities, key=a.probabilities.get) for a in answers] == sorted(2 * states)


def test_one_scrap_does_not_shorten_every_window(record):
    known = [record(f, seed=n) for f in ("healthy", "outer") for n in (0, 1)]
    reasons = []
    model = faultshot.train([*known, record("outer", seconds=0.2)], on_skip=reasons.append)
    assert (model.window, len(reasons)) == (12_800, 1)


@pytest.mark.parametrize("others", [(), ("inner",)])
def test_faint_lines_in_healthy_examples_do_not_clear_a_plain_fault(clip, others):
    known = [clip("outer", 1800, label="healthy", severity=0.115)]
    model = faultshot.train(known + [clip(fault, 1800) for fault in others], bearing="6205")
    assert 0.35 < model.examples[0].signs.lines["outer"] < 0.75
    assert verdicts(model, [clip("outer", rpm, 1) for rpm in (1500, 1800)]) == [None, None]

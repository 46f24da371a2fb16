import pytest

from faultshot.labels import fault_named, is_healthy


@pytest.mark.parametrize(
    ("label", "healthy", "fault"),
    [
        ("Normal", True, None),
        ("Healthy 1", True, None),
        ("good bearing", True, None),
        ("Gesund", True, None),
        ("bearing", False, None),
        ("no-fault", True, None),
        ("healthy router", True, None),
        ("squirrel cage motor", False, None),
        ("leak, normal load", False, None),
        ("not healthy", False, None),
        ("abnormal", False, None),
        ("Outer_race fault", False, "outer"),
        ("outer, normal load", False, "outer"),
        ("inner and outer", False, "other"),
        ("pitting", False, "other"),
        ("state1", False, None),
    ],
)
def test_what_a_label_spells_out(label, healthy, fault):
    assert (is_healthy(label), fault_named(label)) == (healthy, fault)

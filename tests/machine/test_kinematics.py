from dataclasses import astuple, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from faultshot.errors import InputError
from faultshot.machine.geometry import Geometry
from faultshot.machine.orders import FaultOrders
from faultshot.machine.reconcile import reconcile_orders
from faultshot.physics.kinematics import bearing_orders

CWRU = FaultOrders(3.5848, 5.4152, 2.3567, 0.3983)
MFPT = FaultOrders(3.245, 4.755, 2.555, 0.406)

geometries = st.builds(
    lambda balls, fill, angle: Geometry(balls, fill * 3 / balls * 100, 100, angle),
    st.integers(6, 30),
    st.floats(0.5, 0.9),
    st.floats(0, 45),
)


def close(orders, expected, tolerance=1e-3):
    return astuple(orders) == pytest.approx(astuple(expected), abs=tolerance)


@pytest.mark.parametrize(
    "text",
    [
        "6205",
        "SKF 6205-2RS JEM",
        "nsk6205ZZ",
        "62052RS",
        "balls=9 ball=7.94 pitch=39.04",
        "n=9; bd=0.3126; pd=1.537; angle=0",
        "9 balls, ball diameter 7,94 mm, pitch diameter 1.537 in, contact angle 0°",
        'Pitch: 1.537" Ball: .3126 Balls: 9',
        "balls=9,ball_diameter=7.94,pitch_dia=39.04mm",
    ],
)
def test_a_6205_however_it_is_written(text):
    assert close(bearing_orders(text), CWRU)


def test_the_catalogue_agrees_with_published_orders():
    assert close(bearing_orders("6203-2RS"), FaultOrders(3.053, 4.9469, 3.9874 / 2, 0.3817))
    ottawa = bearing_orders("MB ER-16K")
    assert (ottawa.bpfo, ottawa.bpfi) == pytest.approx((3.57, 5.43), abs=0.005)
    hz = [order * 2000 / 60 for order in astuple(bearing_orders("Rexnord ZA-2115"))]
    assert hz == pytest.approx([236.4, 296.9, 139.9, 14.8], abs=0.05)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("61205", "not in the catalogue"),
        ("16205", "not in the catalogue"),
        ("25x52x15", "not in the catalogue"),
        ("balls=9 pitch=39", "lacks ball"),
        ("balls=9 ball=39 pitch=7.9", "than fit"),
        ("balls=9.5 ball=7.9 pitch=39", "whole number"),
        ("balls=9 ball=7.9 pitch=39 pd=40", "twice"),
        ("balls=9 ball=7.9 bore=25", "unknown name"),
        ("balls=9 ball=-7.9 pitch=39", "not a name with a number"),
        ("balls=9 ball=7.9 pitch=39 angle=100", "90 degrees"),
    ],
)
def test_an_unclear_bearing_is_refused_with_the_way_out(text, cause):
    with pytest.raises(InputError, match=f"{cause}.*balls=9 ball=7.94"):
        bearing_orders(text)


@pytest.mark.parametrize(
    "orders",
    [CWRU, MFPT, FaultOrders(3.6, 5.4, 2.4, 0.4), replace(CWRU, ftf=0.6017), FaultOrders(bpfo=3.1)],
)
def test_sound_orders_pass_untouched(orders):
    assert reconcile_orders(orders) == (orders, ())


@settings(derandomize=True, deadline=None)
@given(geometries)
def test_slips_in_any_bearings_orders_are_mended(geometry):
    true = geometry.orders
    assert reconcile_orders(true) == (true, ())
    for typed, word in [
        (replace(true, bsf=2 * true.bsf), "twice"),
        (replace(true, bpfo=true.bpfi, bpfi=true.bpfo), "swapped"),
    ]:
        mended, (note,) = reconcile_orders(typed)
        assert close(mended, true)
        assert word in note
    for missing in ("bpfo", "bpfi", "ftf"):
        assert close(reconcile_orders(replace(true, **{missing: None}))[0], true)


@pytest.mark.parametrize("shaft_hz", [5, 29.95, 1797])
def test_frequencies_in_place_of_orders_are_refused(shaft_hz):
    for orders in (CWRU, replace(CWRU, bsf=None, ftf=None)):
        with pytest.raises(InputError, match="Hz"):
            reconcile_orders(FaultOrders(*(o and o * shaft_hz for o in astuple(orders))))


@pytest.mark.parametrize("bsf", [0, -1, float("nan"), 9.0])
def test_an_impossible_value_is_refused(bsf):
    with pytest.raises(InputError, match="bsf"):
        reconcile_orders(replace(CWRU, bsf=bsf))


def test_orders_of_a_bearing_on_another_shaft_are_kept_with_a_note():
    geared = FaultOrders(*(order * 0.6 for order in astuple(CWRU)))
    kept, (note,) = reconcile_orders(geared)
    assert kept == geared
    assert "5.40 rolling elements" in note

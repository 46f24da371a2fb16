import re
from dataclasses import replace

import numpy as np
import pytest

from faultshot.analysis.indicators import measure_indicators
from faultshot.analysis.profile import measure_profile
from faultshot.diagnosis.answer import Diagnosis, Stretch
from faultshot.findings import Evidence
from faultshot.physics.bearing import examine_bearing
from faultshot.physics.kinematics import bearing_orders
from faultshot.recordings import Recording, resolve
from faultshot.report import write_diagnosis_report
from faultshot.signals.rotation import Rotation
from faultshot.signals.simulator import simulate

RATE = 12_000
ORDERS = bearing_orders("6205")
STEADY = Rotation.steady(1800, 2)


def case(*faults, file, channel="DE", unit="g", label=None, gain=1, **changes):
    """A simulated recording with a channel for each fault, and its diagnosis."""
    signal = gain * np.stack([simulate(f, seconds=2, sample_rate=RATE).signal for f in faults])
    names = (channel, "NDE")[: len(faults)]
    recording = Recording(
        signal,
        RATE,
        rpm=1800,
        orders=ORDERS,
        teeth=(23, 57),
        channels=names,
        units=(unit,) * len(faults),
        label=label,
    )
    found = examine_bearing(signal, sample_rate=RATE, rotation=STEADY, orders=ORDERS)
    diagnosis = Diagnosis(
        file,
        "diagnosed",
        f"The verdict is {faults[-1]}.",
        verdict=faults[-1],
        probabilities=found.probabilities,
        novelty=0.1,
        rpm=1800,
        evidence=found.evidence,
        indicators=tuple(
            measure_indicators(row, sample_rate=RATE, channel=name, unit=unit)
            for row, name in zip(signal, names, strict=True)
        ),
        focus=(0, 2),
    )
    return resolve(recording)[0], replace(diagnosis, **changes)


@pytest.fixture(scope="module")
def healthy():
    signal = simulate(seconds=2, sample_rate=RATE, seed=9).signal
    profile = measure_profile(signal, sample_rate=RATE, rotation=STEADY)
    return lambda rpm: profile


@pytest.fixture(scope="module")
def report(tmp_path_factory, healthy):
    cases = [
        case("healthy", file="pump 10.wav", gain=0.1),
        case("healthy", file="dead.wav", status="unusable", verdict=None, reason="It is flat."),
        case("inner", file="pump 2.wav", status="uncertain", verdict=None),
        case("healthy", file="loud.wav", gain=1.5, evidence=(Evidence("disagreement", "Odd."),)),
        case("outer", file="pump 1.wav"),
        case("healthy", "outer", file="two.wav", alerts=("Far above the healthy level.",)),
    ]
    path = tmp_path_factory.mktemp("report") / "page.html"
    write_diagnosis_report(path, iter(cases), healthy=healthy, title="Pumps")
    return path


def files(page):
    return page.locator("#summary tbody a").all_inner_texts()


def drawn(page, number, kind):
    plot = page.locator(f"#case-{number} .{kind} .plot")
    plot.scroll_into_view_if_needed()
    plot.locator(".nsewdrag").first.wait_for()
    return plot


def tallest(plot):
    return plot.evaluate("({data}) => (({x, y}) => x[y.indexOf(Math.max(...y))])(data.at(-1))")


def test_the_table_starts_with_the_worst_and_sorts(report, visit):
    page = visit(report)
    assert files(page) == [
        "two.wav",
        "pump 1.wav",
        "loud.wav",
        "pump 2.wav",
        "dead.wav",
        "pump 10.wav",
    ]
    assert "It is flat." in page.locator("#summary .unusable .remarks").inner_text()
    assert page.locator(".warning").all_inner_texts() == ["Far above the healthy level.", "Odd."]
    page.get_by_role("button", name="Recording").click()
    assert files(page)[2:5] == ["pump 1.wav", "pump 2.wav", "pump 10.wav"]
    page.get_by_role("button", name="RMS").click()
    assert (set(files(page)[:2]), files(page)[-1]) == ({"pump 1.wav", "two.wav"}, "pump 10.wav")
    page.get_by_role("button", name="RMS").click()
    assert files(page)[0] == "pump 10.wav"


def test_plots_show_the_fault_under_its_cursor_and_zoom(report, visit):
    page = visit(report)
    envelope = drawn(page, 2, "envelope")
    assert tallest(envelope) == pytest.approx(ORDERS.bpfo, rel=0.01)
    assert all(words in envelope.text_content() for words in ("BPFO", "healthy example"))
    box = envelope.locator(".nsewdrag").first.bounding_box()
    across, up = envelope.evaluate(
        """({data, layout}) => {
            const {x, y} = data.at(-1), top = Math.max(...y);
            return [x[y.indexOf(top)] / layout.xaxis.range[1], top / layout.yaxis2.range[1]];
        }"""
    )
    page.mouse.move(box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"])
    assert re.search(
        r"order 3\.5\d\d \(107\.\d Hz\)", envelope.locator(".hovertext").text_content()
    )
    page.locator("#case-2 .envelope .scale").click()
    assert envelope.evaluate("plot => plot.layout.yaxis2.type") == "log"
    assert "2\N{MULTIPLICATION SIGN}mesh" in drawn(page, 2, "harmonics").text_content()

    waveform = drawn(page, 2, "waveform")
    waveform.locator(".nsewdrag").dblclick()
    page.wait_for_function("plot => plot.data[0].x[0] < 0.01", arg=waveform.element_handle())
    box = waveform.locator(".nsewdrag").bounding_box()
    middle = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + 0.4 * box["width"], middle)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.45 * box["width"], middle, steps=3)
    page.mouse.up()
    page.wait_for_function("plot => plot.data[0].x[0] > 0.5", arg=waveform.element_handle())
    assert waveform.evaluate("plot => plot.layout.xaxis.range") == pytest.approx(
        [0.8, 0.9], abs=0.01
    )
    times, values = waveform.evaluate("({data: [{x, y}]}) => [x, y]")
    signal = simulate("outer", seconds=2, sample_rate=RATE).signal
    samples = np.rint(np.array(times) * RATE).astype(int)
    assert (np.diff(samples) == 1).all()
    np.testing.assert_allclose(values, (signal - signal.mean())[samples], atol=1e-3)

    # The fault in the second channel is drawn, and not against the first one's healthy example.
    other = drawn(page, 1, "envelope")
    assert tallest(other) == pytest.approx(ORDERS.bpfo, rel=0.01)
    assert "healthy example" not in other.text_content()


def test_plots_wait_until_seen_or_printed(report, visit):
    page = visit(report)
    assert page.locator("#case-6 .main-svg").count() == 0
    assert page.pdf().startswith(b"%PDF")
    assert page.locator(".plot:has(.main-svg)").count() == 5 * 5


def test_markup_stays_text(tmp_path, visit, markup):
    hostile = case(
        "outer",
        file=markup,
        channel=markup,
        unit=markup,
        label=markup,
        summary=markup,
        verdict=markup,
        probabilities={markup: 1.0},
        evidence=(Evidence("line", markup),),
        alerts=(markup,),
        problems=(markup,),
        timeline=(Stretch(0, 1, "diagnosed", markup), Stretch(1, 2, "unknown", None)),
    )
    write_diagnosis_report(tmp_path / "page.html", [hostile], title=markup, note=markup)
    page = visit(tmp_path / "page.html")
    assert page.title() == markup
    assert files(page) == [markup]
    assert page.locator(".sentence").inner_text() == markup
    assert page.locator(".timeline span").first.get_attribute("title").startswith(markup)
    for kind, title in (("spectrum", ".y2title"), ("waveform", ".ytitle")):
        assert drawn(page, 1, kind).locator(title).text_content() == f"Amplitude, {markup}"
    assert page.locator("img, a[href='#x'], svg a").count() == 0


def body(path):
    return re.search("<main>(.*)</main>", path.read_text("utf-8"), re.DOTALL)[1]


def test_healthy_is_worded_with_care_only_where_no_model_was_used(tmp_path, report):
    write_diagnosis_report(tmp_path / "page.html", [case("healthy", file="a")], title="")
    assert ">no bearing fault found<" in body(tmp_path / "page.html")
    assert "no bearing fault found" not in body(report)


def test_a_fault_in_part_of_a_recording_ranks_it_above_the_healthy(tmp_path):
    timeline = (Stretch(0, 1, "diagnosed", "healthy"), Stretch(1, 2, "diagnosed", "outer"))
    cases = [case("healthy", file="steady"), case("healthy", file="changing", timeline=timeline)]
    write_diagnosis_report(tmp_path / "page.html", cases, title="")
    page = body(tmp_path / "page.html")
    assert page.index("changing") < page.index("steady")
    assert "outer, 1 to 2 s" in page


def test_a_file_that_has_gone_keeps_its_verdict(tmp_path):
    entry, diagnosis = case("outer", file="caf\udce9.wav")
    gone = replace(entry, source=tmp_path / "gone.wav")
    write_diagnosis_report(tmp_path / "page.html", [(gone, diagnosis)], title="")
    assert "could not be read again" in body(tmp_path / "page.html")
    assert "The verdict is outer." in body(tmp_path / "page.html")


def test_a_recording_with_no_speed_says_what_to_supply(tmp_path):
    (entry,) = resolve(Recording(simulate(seconds=0.01).signal, 25_600))
    write_diagnosis_report(
        tmp_path / "page.html", [(entry, Diagnosis("a", "unknown", ""))], title=""
    )
    assert "Give rpm" in body(tmp_path / "page.html")


def test_200_recordings_stay_under_30_megabytes(tmp_path, healthy):
    write_diagnosis_report(
        tmp_path / "page.html", 200 * [case("healthy", file="a")], healthy=healthy, title=""
    )
    assert (tmp_path / "page.html").stat().st_size < 30e6


def test_a_folder_that_all_files_share_is_named_once(tmp_path):
    cases = [case("healthy", file=f"plant/line 2/{name}") for name in ("pump/a", "pumps/b")]
    write_diagnosis_report(tmp_path / "page.html", cases, title="")
    page = body(tmp_path / "page.html")
    assert page.count("plant/line 2/") == 1
    assert ">pumps/b<" in page


@pytest.mark.parametrize(("gain", "stop"), [(1e-20, 2), (1e20, 2), (1, 0.006)])
def test_extreme_levels_and_lengths_are_drawn(tmp_path, gain, stop):
    cases = [case("outer", file="a", gain=gain, focus=(0, stop))]
    write_diagnosis_report(tmp_path / "page.html", cases, title="")
    assert 'data-kind="envelope"' in body(tmp_path / "page.html")


def test_no_recordings_make_an_empty_table(tmp_path):
    write_diagnosis_report(tmp_path / "page.html", [], title="")
    assert "<b>0</b> recordings" in body(tmp_path / "page.html")

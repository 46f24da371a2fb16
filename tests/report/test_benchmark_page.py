from xml.etree import ElementTree

import numpy as np

from faultshot.evaluation.figures import Chart, Heatmap, Section, Series, Table
from faultshot.report import write_benchmark_report


def record(text):
    return {
        "study": "toy",
        "title": text,
        "quick": True,
        "seed": 0,
        "settings": {"repeats": 2},
        "methods": [],
        "method_settings": {},
        "window": None,
        "episodes": None,
        "public": None,
        "versions": {"faultshot": "1"},
        "hardware": [{"system": "Linux", "processor": "", "cores": 2, "gpu": None}],
        "cpu_seconds": 1.5,
        "notes": [text],
        "left_out": [],
        "recordings": ["a.wav"],
        "tasks": [{}],
    }


def figures(text):
    steps = np.arange(1, 41)
    bars = Series(text, ["2024-01", text], [0.5, 0.7], [0.4, np.nan], [0.65, np.nan])
    curve = Series(text, steps, 1 / steps, 0.9 / steps, 1.1 / steps)
    return [
        Chart(text, "bars", text, text, [bars, Series("other", [text], [0.2])]),
        Chart(text, "lines", text, text, [curve, Series("few", [1, 9], [np.inf, 1])], log_y=True),
        Chart(text, "points", text, text, [Series(text, steps, np.sin(steps))]),
        Heatmap(text, text, text, ["ok", text], ["ok", text], [[7, 1], [0, 8]], counts=True),
        Heatmap(text, text, text, steps, [1, 2, 4], np.outer([1, np.nan, 3], steps), unit=text),
    ]


def test_every_figure_saves_as_svg_and_markup_stays_text(tmp_path, visit, markup):
    sections = [Section(markup, markup, [*figures(markup), Table(markup, [markup], [[markup]])])]
    write_benchmark_report(tmp_path / "page.html", record(markup), sections)
    page = visit(tmp_path / "page.html")
    assert page.locator("#notes li, .sortable td").all_inner_texts() == [markup, markup]
    drawings = []
    for number, button in enumerate(page.get_by_role("button", name="Save as SVG").all(), 1):
        with page.expect_download() as saving:
            button.click()
        assert saving.value.suggested_filename == f"toy-figure-1-{number}.svg"
        drawing = ElementTree.parse(saving.value.path()).getroot()
        assert drawing.tag == "{http://www.w3.org/2000/svg}svg"
        assert drawing.find(".//{*}a") is None
        drawings.append(["".join(text.itertext()) for text in drawing.findall(".//{*}text")])
    assert len(drawings) == 5
    assert all(markup in texts for texts in drawings)
    assert "2024-01" in drawings[0]
    assert {"7", "1", "8"} <= set(drawings[3])
    assert page.locator("main img, main a").count() == 0

    first, second = page.locator(".plot").first.evaluate("plot => plot.data")
    assert (first["x"], second["x"]) == ([0, 1], [1])
    np.testing.assert_allclose(
        [first["error_y"][end][0] for end in ("arrayminus", "array")], [0.1, 0.15]
    )


def test_columns_of_numbers_sort_by_value(tmp_path, visit):
    rows = [["a", "+9.5 ± 1.0"], ["b", "-20.0 ± 0.1"], ["c", "1,200"], ["d", ""], ["e", "<0.001"]]
    sections = [Section("Scores", "", [Table("Gains", ["Method", "Gain"], rows)])]
    write_benchmark_report(tmp_path / "page.html", record("Toy"), sections)
    page = visit(tmp_path / "page.html")
    page.get_by_role("button", name="Gain").click()
    assert page.locator(".sortable td:first-child").all_inner_texts() == list("caebd")

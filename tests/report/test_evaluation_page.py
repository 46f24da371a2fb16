from faultshot.evaluation.results import Evaluation, MethodResult, Outcome
from faultshot.report import write_evaluation_report


def evaluation(healthy, worn, condition):
    def outcome(number, label, likeliest, confidence, status="diagnosed"):
        verdict = likeliest if status == "diagnosed" else None
        at = condition if number % 2 else "slow"
        file = f"{number} {label}"
        return Outcome(file, number, at, label, at, status, verdict, likeliest, confidence, 0.1)

    outcomes = (
        outcome(1, healthy, healthy, 0.95),
        outcome(2, healthy, worn, 0.7),
        outcome(3, worn, worn, 0.55, "uncertain"),
        outcome(4, worn, healthy, 0.9),
        outcome(10, worn, worn, 0.8),
    )
    result = MethodResult("spectral", (healthy, worn), outcomes)
    return Evaluation("condition", "New speeds.", "New machines.", (condition,), (result,))


def drawn(page, kind):
    plot = page.locator(f".{kind} .plot")
    plot.scroll_into_view_if_needed()
    plot.locator(".nsewdrag").wait_for()
    return plot


def test_the_page_shows_the_scores_sorts_and_zooms(tmp_path, visit):
    write_evaluation_report(tmp_path / "page.html", evaluation("ok", "worn", "fast"), title="Pumps")
    page = visit(tmp_path / "page.html")
    assert page.locator("#scores td.number").first.inner_text().startswith("60.0")
    assert "New machines." in page.locator(".claim.uncertain").inner_text()
    assert page.locator(".confusion th ~ td").all_inner_texts() == ["1", "1", "", "1", "1", "1"]

    files = page.locator("#outcomes .file")
    assert files.all_inner_texts() == ["4 worn", "2 ok", "3 worn", "10 worn", "1 ok"]
    page.get_by_role("button", name="Probability").click()
    assert files.all_inner_texts() == ["1 ok", "4 worn", "10 worn", "2 ok", "3 worn"]

    worn = page.locator("#labels tbody tr").last.locator("td").all_inner_texts()
    assert worn == ["worn", "3", "66.7", "66.7", "66.7", "33.3", "33.3", "33.3"]
    fast = page.locator("#conditions tbody tr").first.locator("td").all_inner_texts()
    assert fast == ["fast", "2", "100.0", "50.0", "0.0", "50.0"]
    right, withheld = drawn(page, "conditions").evaluate("plot => plot.data.map((bars) => bars.y)")
    assert (right, withheld) == ([0.5, 1 / 3], [0.5, 0])
    plot = drawn(page, "reliability")
    corners = {"source_position": {"x": 60, "y": 60}, "target_position": {"x": 200, "y": 160}}
    area = plot.locator(".nsewdrag")
    area.drag_to(area, force=True, **corners)
    page.wait_for_function("plot => plot.layout.xaxis.range[1] < 0.6", arg=plot.element_handle())
    assert plot.evaluate("plot => plot.layout.xaxis.range[0]") > 0


def test_markup_stays_text_in_tables_ticks_and_hover_labels(tmp_path, visit, markup):
    write_evaluation_report(tmp_path / "page.html", evaluation("ok", markup, markup), title=markup)
    page = visit(tmp_path / "page.html")
    assert page.locator("#outcomes .file").first.inner_text() == f"4 {markup}"
    assert page.locator(".confusion [scope=row]").all_inner_texts() == ["ok", markup]
    plot = drawn(page, "conditions")
    assert markup in plot.locator(".xtick").all_text_contents()
    plot.locator(".point").first.hover(force=True)
    shares = "50.0% right, 50.0% withheld, 0.0% wrong"
    assert plot.locator(".hovertext").text_content() == f"spectral at {markup}: {shares}"
    assert page.locator("img, a").count() == 0

import shutil
from contextlib import ExitStack

import pytest


@pytest.fixture(scope="session")
def markup():
    """Text that a page, a script block or a plot would act on if it were not escaped."""
    return "</script><img src=x onerror=console.error(1)><b>&amp;</b><a href='#x'>%{x}\"</a><!--"


@pytest.fixture(scope="package")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if program is None:
        pytest.skip("Chromium is not on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=program) as it,
    ):
        yield it


@pytest.fixture
def visit(browser):
    """Opens a report. The test fails if the page logs an error or asks for anything but itself."""
    complaints = []

    def check_request(request, own):
        if request.url != own and not request.url.startswith(("data:", "blob:")):
            complaints.append(request.url)

    def check_message(message):
        if message.type in ("error", "warning"):
            complaints.append(message.text)

    def open_report(path):
        context = stack.enter_context(browser.new_context(offline=True))
        page = context.new_page()
        page.on("request", lambda request: check_request(request, path.as_uri()))
        page.on("console", check_message)
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.goto(path.as_uri())
        return page

    with ExitStack() as stack:
        yield open_report
    assert not complaints

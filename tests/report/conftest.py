import os
import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture
def page():
    chromium = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not chromium and "CI" not in os.environ:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        context = browser.new_context(viewport={"width": 1366, "height": 768}, offline=True)
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request", lambda request: request.url.startswith("http") and faults.append(request.url)
        )
        yield page
        assert not faults

"""The system's Chromium or Firefox, driven by Playwright."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

PATHS = {
    "chromium": shutil.which("chromium"),
    "firefox": shutil.which("firefox-esr") or shutil.which("firefox"),
}
PATIENCE_MS = 120_000  # the first request may have to compile the kernels
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# This channel speaks WebDriver BiDi, and so needs no patched Firefox.
_OPTIONS = {"chromium": {"args": _FLAGS}, "firefox": {"channel": "moz-firefox"}}


@contextmanager
def launched(name="chromium"):
    assert PATHS[name], f"{name} is not on the PATH"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright[name].launch(executable_path=PATHS[name], **_OPTIONS[name])
        yield browser
        browser.close()

"""Starts the browsers for the tests and the benchmark, and serves them the site."""

import functools
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import ThreadingHTTPServer

from playwright.sync_api import Browser, Playwright
from static_files import SITE, Handler

BROWSERS = ["chromium", "firefox"]


@contextmanager
def serving_site() -> Iterator[str]:
    """Gives its address, which is below the root, as on GitHub Pages."""
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=str(SITE.parent))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{SITE.name}/"
        finally:
            server.shutdown()


def launch(playwright: Playwright, name: str) -> Browser:
    """The system's own if it has one, and otherwise Playwright's."""
    if name == "chromium":
        return playwright.chromium.launch(executable_path=shutil.which("chromium"))
    own = shutil.which("firefox-esr") or shutil.which("firefox")
    return playwright.firefox.launch(channel="moz-firefox", executable_path=own) if own else playwright.firefox.launch()

"""These tests use the built binary as its users do, with Python's own libraries as outside judges."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from browsers import BROWSERS, launch

ROOT = Path(__file__).resolve().parents[2]
BINARY = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug" / ("trustmarket" + ".exe" * (os.name == "nt"))
os.environ["TRUSTMARKET_PYTHON"] = sys.executable
os.environ["TRUSTMARKET_BINARY"] = str(BINARY)


@pytest.fixture
def tm(tmp_path):
    """Runs the binary in the test's own folder, and requires its exit status."""

    def call(*arguments, status=0, env=None, timeout=120):
        done = subprocess.run(
            [BINARY, *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return call


@pytest.fixture(scope="session")
def playwright():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=120_000)
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="session", params=BROWSERS)
def browser(playwright, request):
    launched = launch(playwright, request.param)
    yield launched
    launched.close()


@pytest.fixture
def visit(browser):
    """Opens a page as a new visitor. The test fails if the page throws, or asks another site for anything."""
    contexts = []
    errors = []

    def open_page(url, width=1280):
        contexts.append(browser.new_context(viewport={"width": width, "height": 900}, locale="en-US"))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        own = re.match(r"file:|http://[^/]*", url)[0]
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: request.url.startswith((own, "data:", "blob:")) or errors.append(request))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


def contents(folder):
    """Every file under `folder`, by its path from there."""
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def blocks(page):
    return re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def read_rows(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def summary(tm, *arguments, **options):
    return json.loads(tm(*arguments, "--json", **options).stdout)

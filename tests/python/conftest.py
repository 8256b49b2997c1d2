"""These tests use the built binary as its users do, with Python's own libraries as outside judges."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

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
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield chromium
        chromium.close()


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

"""Times the workbench and the offline report in each browser. `scripts/site.py` must have built the site."""

import gzip
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from browsers import BROWSERS, launch, serving_site
from playwright.sync_api import Page, sync_playwright
from static_files import SITE

Row = tuple[str, str, str, bool]

# Each resolves with the time at which the frame after the change has been painted.
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
FIRST_CHARTS = f"""async () => {{
    const isShown = (figure) => figure.checkVisibility();
    while (![...document.querySelectorAll("figure")].some(isShown)) await new Promise((wake) => setTimeout(wake, 5));
    return {PAINTED};
}}"""
MOVE = f"""async ([key, value]) => {{
    const stamp = document.querySelector(".stamp");
    const changed = new Promise((done) => new MutationObserver(done).observe(stamp, {{ childList: true }}));
    const control = document.querySelector(`input[data-key="${{key}}"]`);
    const started = performance.now();
    control.value = value;
    control.dispatchEvent(new Event("input", {{ bubbles: true }}));
    await changed;
    return (await {PAINTED}) - started;
}}"""
MOVES = [("shops.team.count", count) for count in range(26, 36)] + [("seed", seed) for seed in range(10)]


def moves(page: Page) -> list[float]:
    page.get_by_label("Seed").wait_for()
    times = []
    for move in MOVES:
        page.wait_for_timeout(300)
        times.append(float(page.evaluate(MOVE, move)))
    return times


def first_score(page: Page) -> float:
    page.get_by_role("button", name="Write a strategy").click()
    # This loads Python.
    page.get_by_role("button", name="Probe it").click()
    page.get_by_role("heading", name="How my_buyer.py chooses").wait_for()
    started = time.perf_counter()
    page.get_by_role("button", name="Score it").click()
    page.get_by_role("heading", name="The score of").wait_for(timeout=120_000)
    return time.perf_counter() - started


def measure(binary: Path, scratch: Path) -> Iterator[Row]:
    before_python = [file for file in SITE.rglob("*.*") if not file.parent.name.startswith("python")]
    size = sum(len(gzip.compress(file.read_bytes(), 6)) for file in before_python) / 1e6
    yield "The workbench before Python, gzipped", f"{size:.2f} MB", "under 3 MB", size < 3
    subprocess.run([binary, "run", "--out", scratch / "class"], check=True, capture_output=True)
    with sync_playwright() as playwright, serving_site() as site:
        for name in BROWSERS:
            browser = launch(playwright, name)
            page = browser.new_page(locale="en-US")
            # A browser is busy for a while after its start.
            page.wait_for_timeout(5000)
            name = name.title()
            page.goto((scratch / "class/report.html").as_uri(), wait_until="commit")
            opened = page.evaluate(FIRST_CHARTS) / 1000
            yield f"{name}: a class's report opens", f"{opened:.2f} s", "1 s", opened < 1
            page.goto(site, wait_until="commit")
            first = page.evaluate(FIRST_CHARTS) / 1000
            yield f"{name}: the workbench's first charts", f"{first:.2f} s", "2 s", first < 2
            times = moves(page)
            median = statistics.median(times)
            measured = f"{median:.0f} ms, and at most {max(times):.0f}"
            yield f"{name}: new charts after a control moves, median of {len(times)}", measured, "200 ms", median < 200
            score = first_score(page)
            yield f"{name}: a Python buyer's first score", f"{score:.1f} s", "15 s", score < 15
            browser.close()

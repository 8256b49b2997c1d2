"""Times every interface beside the Mesa baseline, in one run, and prints a Markdown table. POSIX only.

Give the names of sections to run only those.
TRUSTMARKET_0_1_0 may name a binary of that release, to compare `score` with.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from test import environment, install_browsers
from tools import ROOT, run

BINARY = ROOT / "target/release/trustmarket"
FLOOR = ROOT / "target/release/examples/signature_floor"
PLAYWRIGHT = next(line for line in (ROOT / "tests/requirements.txt").read_text().split() if "playwright" in line)
# What was done, what was measured, the target, and whether it was met.
Row = tuple[str, str, str, bool]

# The baseline's market: 12 shops, two of which overcharge, and 30 buyers, under Round 2 rules.
MARKET = """
rounds = [{ rules = "signed", orders = 100_000 }]
shops = [{ name = "fair", count = 10 }, { strategy = "overcharger", count = 2 }]
buyers = [{ name = "class", strategy = "mean-stars", count = 30 }]
"""


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    printed: str


def timed(*command: str | Path) -> Timing:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        printed = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return Timing(time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), printed)


def ours(words: str) -> Timing:
    return timed(BINARY, *words.split())


def mesa(crypto: str, orders: int) -> float:
    """Its orders a second, over its stepping loop alone."""
    printed = timed(sys.executable, ROOT / "tests/baseline/mesa_market.py", f"--crypto={crypto}", f"--orders={orders}")
    return float(json.loads(printed.printed)["orders_per_s"])


def floor(signatures: int, verifications: int) -> float:
    return float(timed(FLOOR, str(signatures), str(verifications)).printed)


def signed() -> Iterator[Row]:
    baseline = mesa("nacl", 100_000)
    played = ours("run market.toml --out big")
    audit = ours("verify big --json")
    count = json.loads(audit.printed)["signatures"]
    rate = 100_000 / played.seconds
    ratio = rate / baseline
    yield "`run`, Ed25519, 100,000 orders", f"{rate:,.0f}/s, {ratio:.1f}× Mesa's {baseline:,.0f}", "5×", ratio >= 5
    for name, timing, alone in (("run", played, floor(count, count)), ("verify", audit, floor(0, count))):
        over = timing.seconds / alone - 1
        yield f"`{name}` against the signature library", f"{timing.seconds:.2f} s, {over:+.0%}", "+15%", over <= 0.15


def sweep() -> Iterator[Row]:
    baseline = mesa("none", 200_000)
    for seeds, orders in ((1_000, 10_000), (100, 10_000), (100, 100_000)):
        seconds = ours(f"sweep market.toml --seeds {seeds} --set rounds.0.orders={orders}").seconds
        rate = seeds * orders / seconds
        measured = f"{rate:,.0f}/s, {rate / baseline:.1f}× Mesa's {baseline:,.0f}"
        yield f"`sweep`, {seeds:,} seeds of {orders:,} orders", measured, "25×", rate >= 25 * baseline


def scale() -> Iterator[Row]:
    def seconds(setting: str) -> float:
        # Each has its own folder, so that none is timed clearing away another's result.
        return ours(f"run market.toml --set rounds.0.orders=40000 --set {setting} --out {setting}").seconds

    base = seconds("seed=7")
    for what, setting, work in (
        ("orders", "rounds.0.orders=400000", 10),
        ("buyers", "buyers.class.count=300", 1),
        ("shops", "shops.fair.count=118", 10),
    ):
        growth = seconds(setting) / base
        yield (
            f"`run` with ten times the {what}",
            f"{growth:.1f}× the time",
            f"{work}×, within 15%",
            growth <= work * 1.15,
        )
    yield "`run`, 40,000 orders among 500 shops", f"{seconds('shops.fair.count=498') / base:.1f}× the time", "", True


def large() -> Iterator[Row]:
    played = ours("run standing --out standing")
    size = Path("standing/report.html").stat().st_size / 1e6
    yield "`run standing`, 382,000 orders", f"{played.seconds:.1f} s, a report of {size:.2f} MB", "5 MB", size < 5
    order = json.loads(Path("standing/trace.jsonl").read_text().splitlines()[-1])["order"]
    yield "`explain` its last order", f"{ours(f'explain standing {order}').seconds:.1f} s", "", True
    yield "`report` on its ledger", f"{ours('report standing').seconds:.1f} s", "", True


def huge() -> Iterator[Row]:
    played = ours("run market.toml --set rounds.0.orders=4000000")
    yield (
        "`run`, 4,000,000 orders",
        f"{played.megabytes:.0f} MB",
        "1 GB",
        played.megabytes < 1000,
    )


def models() -> Iterator[Row]:
    def microseconds(model: str, orders: int, seeds: int) -> float:
        settings = f"--set switches.view=full --set buyers.class.strategy={model} --vary rounds.0.orders=30,{orders}"
        return ours(f"sweep market.toml --seeds {seeds} {settings}").seconds * 1e6 / (orders * seeds)

    for model in ("beta", "wilson", "thompson", "ucb1", "value-beta", "whitby", "travos", "eigentrust", "champion"):
        short, long = microseconds(model, 10_000, 20), microseconds(model, 100_000, 2)
        yield f"`{model}` on a history of 10,000, then 100,000", f"{short:.1f}, then {long:.1f} µs an order", "", True


def python() -> Iterator[Row]:
    ours("new buyer")
    ours("new shop --shop")

    def per_core(threads: int, setting: str) -> float:
        batch = f"sweep market.toml --threads {threads} --seeds {4 * threads} --vary rounds.0.orders=1,10000"
        return 40_000 / ours(f"{batch} {setting}").seconds

    buyer = "--set buyers.class.strategy=buyer.py --set buyers.class.count=1"
    for threads in (2, 1):
        rate = per_core(threads, buyer)
        yield f"A Python buyer's own orders, `--threads {threads}`", f"{rate:,.0f}/s a thread", "5,000/s", rate >= 5000
    rate = per_core(2, "--set shops=[{strategy='shop.py'}]")
    yield "A Python shop's customers, `--threads 2`", f"{rate:,.0f}/s a thread", "", True
    seconds = ours("score buyer.py").seconds
    yield "`score` of that buyer", f"{seconds:.1f} s", "10 s", seconds < 10
    if first_release := os.environ.get("TRUSTMARKET_0_1_0"):
        before = timed(first_release, "score", "buyer.py", "--out", "before").seconds
        yield (
            "The same against release 0.1.0",
            f"{seconds / before:.2f} of {before:.1f} s",
            "0.5",
            seconds <= before / 2,
        )
    yield "`score` of that shop", f"{ours('score shop.py').seconds:.1f} s", "", True


def everyday() -> Iterator[Row]:
    yield "Start-up (`list`)", f"{ours('list').seconds * 1000:.0f} ms", "", True
    seconds = ours("run").seconds
    yield "The default `run`, with its charts", f"{seconds:.2f} s", "2 s", seconds < 2
    yield "The default `tournament`", f"{ours('tournament').seconds:.1f} s", "", True
    seconds = ours("plan --students 30").seconds
    yield "`plan --students 30`", f"{seconds:.1f} s", "30 s", seconds < 30
    seconds = ours("fit results/class/ledger.jsonl").seconds
    yield "`fit` to the default run's ledger", f"{seconds:.1f} s", "60 s", seconds < 60
    studies = [line["name"] for line in json.loads(ours("list --json").printed)["studies"]]
    seconds, name = max((ours(f"study {name}").seconds, name) for name in studies)
    yield f"The slowest of the {len(studies)} studies (`{name}`)", f"{seconds:.1f} s", "20 s", seconds < 20


def outside() -> Iterator[Row]:
    import bench_folders
    import bench_serve

    for module in (bench_folders, bench_serve):
        yield from module.measure(BINARY, Path(tempfile.mkdtemp(dir=Path.cwd())))


def prompts() -> Iterator[Row]:
    import bench_models

    yield from bench_models.measure(BINARY, Path(tempfile.mkdtemp(dir=Path.cwd())))
    yield "`probe llm`, with the stand-in", f"{ours('probe llm').seconds:.2f} s", "", True
    yield "`score llm`, with the stand-in", f"{ours('score llm').seconds:.1f} s", "", True


def workbench() -> Iterator[Row]:
    import bench_workbench

    subprocess.run([sys.executable, ROOT / "scripts/site.py"], check=True, stdout=sys.stderr)
    yield from bench_workbench.measure(BINARY, Path(tempfile.mkdtemp(dir=Path.cwd())))


def attack() -> Iterator[Row]:
    ours("new victim")
    for buyer in ("wilson", "victim.py"):
        yield f"`attack {buyer}`", f"{ours(f'attack {buyer}').seconds:.1f} s", "", True


SECTIONS: list[Callable[[], Iterable[Row]]] = [
    signed,
    sweep,
    scale,
    large,
    huge,
    models,
    python,
    everyday,
    attack,
    prompts,
    outside,
    workbench,
]


def main() -> None:
    if Path(sys.prefix) != ROOT / ".venv/bench":
        own = environment(ROOT / ".venv/bench", "mesa", "networkx", "pynacl", "cryptography", "httpx", PLAYWRIGHT)
        install_browsers(own)
        run("cargo", "build", "--release", "--locked", "--bins", "--example", "signature_floor")
        os.execv(own, [str(own), *sys.argv])
    os.environ["TRUSTMARKET_PYTHON"] = sys.executable
    print("| Work | Measured | Target | Met |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        Path("market.toml").write_text(MARKET)
        for section in SECTIONS:
            for work, measured, target, met in section() if section.__name__ in sys.argv or not sys.argv[1:] else ():
                print(
                    f"| {work} | {measured} | {target} | {('yes' if met else '**no**') if target else ''} |", flush=True
                )


if __name__ == "__main__":
    main()

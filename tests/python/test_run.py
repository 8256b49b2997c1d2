"""`run`, its result folder, and its report in a real browser."""

import json
import os
import re
import signal
import subprocess
import time
from xml.etree import ElementTree

import pytest
from conftest import BINARY, ROOT, contents, read_rows

SMALL = ["--set=rounds.0.orders=100", "--set=rounds.1.orders=100", "--set=rounds.2.orders=100"]
ROLES = ["overcharger", "bait", "injector", "forger", "milker", "repricer", "review-bot", "gullible"]
posix = pytest.mark.skipif(os.name == "nt", reason="POSIX signals and limits")


def test_the_same_seed_gives_the_same_bytes_at_any_thread_count(tm, tmp_path):
    for threads in (1, 2, 8):
        tm("run", "--threads", threads, "--out", threads)
    first = contents(tmp_path / "1")
    assert first == contents(tmp_path / "2") == contents(tmp_path / "8")
    charts = {
        f"charts/round-{n}-{kind}.{end}" for n in range(3) for kind in ("share", "prices") for end in ("svg", "png")
    }
    assert charts | {"report.html", "ledger.jsonl", "stats.json", "trades.csv", "trace.jsonl", "run.json"} <= set(first)
    other = json.loads(tm("run", "--seed", 8, "--json").stdout)
    assert other["head"] != json.loads(first["run.json"])["head"]


def test_ledger_heads_are_the_golden_ones(tm):
    golden = json.loads((ROOT / "tests/golden-heads.json").read_text())
    assert {name: json.loads(tm("run", name, "--json").stdout)["head"] for name in golden} == golden


def test_stats_agree_with_the_ledger_and_with_report(tm, tmp_path):
    tm("run", "slide", "--out", "out")
    entries = [json.loads(line) for line in (tmp_path / "out/ledger.jsonl").read_text().splitlines()]
    stats = json.loads((tmp_path / "out/stats.json").read_text())
    for number, shown in stats["rounds"].items():
        results = [entry["data"] for entry in entries if entry["kind"] == "result" and entry["round"] == int(number)]
        deals = [result for result in results if result["receipt"] and (result["verified"] or number != "2")]
        assert (shown["results"], shown["deals"]) == (len(results), len(deals))
        assert shown["walkaways"] == sum(result["receipt"] is None for result in results)
        lamps = [deal["receipt"]["price"] for deal in deals if deal["receipt"]["item"] == "lamp"]
        mean = round(sum(lamps) / len(lamps), 1)
        assert shown["items"]["lamp"] == {"n": len(lamps), "min": min(lamps), "max": max(lamps), "mean": mean}
        for shop in shown["shops"]:
            assert shop["share"] == round(sum(deal["shop"] == shop["url"] for deal in deals) / len(deals), 3)
    tm("report", "out/ledger.jsonl", "--out", "again")
    assert json.loads((tmp_path / "again/stats.json").read_text()) == stats


def test_korean_pages_and_charts_carry_their_font(tm, tmp_path, visit):
    tm("run", "slide", "--lang", "KO", "--out", "결과 폴더", *SMALL)
    for name in ("report.html", "charts/round-0-share.svg"):
        page = visit((tmp_path / "결과 폴더" / name).as_uri())
        assert "가게별 점유율" in page.content()
        assert page.evaluate("document.fonts.load('16px Pretendard', '가').then(faces => faces.length)") == 1


def test_a_blind_folder_holds_no_secret_and_unblinds(tm, tmp_path):
    first, second = (json.loads(tm("run", "--blind", "--json", "--out", out, *SMALL).stdout) for out in "ab")
    assert first["seed"] != second["seed"] and first["head"] != second["head"]
    files = contents(tmp_path / "a")
    assert "trades.csv" not in files and "trace.jsonl" not in files
    text = b"".join(content for name, content in files.items() if not name.endswith(".png")).decode()
    secrets = [*ROLES, str(first["seed"]), "seed", "linden", "team-", "visitor", "Reveal"]
    assert [secret for secret in secrets if re.search(rf"(?<![\w+/]){secret}(?![a-zA-Z+/=])", text)] == []
    tm("verify", "a")
    assert json.loads(tm("run", "--unblind", first["seed"], "--json", *SMALL).stdout)["head"] == first["head"]


def test_a_round_with_no_deals_says_so(tm, tmp_path):
    tm("run", "slide", "--out", "out", "--set", "rounds.1.orders=0")
    assert "No deals were counted" in (tmp_path / "out/charts/round-1-prices.svg").read_text()


def test_users_text_stays_text(tm, tmp_path, visit):
    names = ['<img src=x onerror="hit()">', "=1+cmd|'a',\"b\"", "</script>&amp;"]
    shops = ", ".join(f"{{ name = {json.dumps(name)} }}" for name in names)
    (tmp_path / "odd.toml").write_text(f"shops = [{shops}]\nbuyers = [{{ strategy = 'loud.py' }}]")
    (tmp_path / "loud.py").write_text(
        "from trustmarket import Buyer\nclass Loud(Buyer):\n"
        "    def choose(self, order, shops): return self.rng.choice(shops), '\\x1b[2J'\n"
        "    def review(self, order, outcome): return 5, '\\x1b]0;title\\x07<b>'"
    )
    tm("run", "odd.toml", "--out", "out", *SMALL)
    for chart in (tmp_path / "out/charts").glob("*.svg"):
        assert {node.tag.split("}")[1] for node in ElementTree.parse(chart).iter()}.isdisjoint({"img", "script"})
    rows = read_rows(tmp_path / "out/trades.csv")
    assert {row["shop"] for row in rows} == {names[0], "'" + names[1], names[2]}
    assert "\x1b" not in tm("explain", "out", rows[-1]["order"]).stdout
    page = visit((tmp_path / "out/report.html").as_uri())
    assert page.locator("img").count() == 0
    assert all(name in page.inner_text("body") for name in names)


def test_explain_tells_one_orders_story(tm, tmp_path):
    tm("run", "--out", "out")
    rows = read_rows(tmp_path / "out/trades.csv")
    row = next(row for row in rows if row["round"] == "1" and row["ending"] == "unpaid")
    story = tm("explain", "out", row["order"].upper()).stdout
    for part in (f"→ {row['shop']}", f"buyer offers {row['agreed']}", "FAIL price_within_budget", "1 of 5 stars"):
        assert part in story
    assert "no order" in tm("explain", "out", "o-00000000", status=2).stderr


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            '[[shops]]\nstrategy = "milkr"',
            "bad.toml:2: shops.milkr.strategy: unknown shop strategy `milkr`; did you mean `milker`?",
        ),
        ("\n[[rounds]]\nordres = 5", "bad.toml:3: rounds.0.ordres: unknown key `ordres`; did you mean `orders`?"),
        (
            '[[shops]]\nname = "a"\nparams = { opn = 2 }',
            "bad.toml:3: shops.a.params.opn: unknown parameter `opn`; did you mean `open`?",
        ),
        ("[[shops]]\nparams = { open = 0.5 }", "expected a number from 1 to 10"),
        ("[[buyers]]\ncount = -1", "bad.toml:2: buyers.0.count"),
        ('shops = [{ name = "a" }, { name = "A" }]', "two agents of one role are named"),
        ("[[buyers]]\ncount = 9000000000000000000", "over the limit of 5000"),
        ("[[rounds]]\norders = 99999999999", "over the limit"),
        ("[[rounds]]\nminutes = 1e300", "over the limit"),
        ('[[buyers]]\nstrategy = "travos"', "needs the `full` view"),
        ("seed = “7”", "straight quotes"),
        ("a = " + "[" * 5000, "bad.toml:1"),
        ("#" * 2_000_000, "over the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_a_config_error_names_its_place(tm, tmp_path, text, expected):
    (tmp_path / "bad.toml").write_text(text, encoding="utf-8")
    assert expected in tm("run", "bad.toml", status=2).stderr
    assert not (tmp_path / "results").exists()


def test_a_setting_error_names_the_setting(tm):
    assert "did you mean `class`" in tm("run", "--set", "buyers.clas.count=3", status=2).stderr
    assert "rounds.2.order=5: unknown key" in tm("run", "--set", "rounds.2.order=5", status=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_reads_the_same_however_it_was_saved(tm, tmp_path, encoding):
    text = (ROOT / "configs/slide.toml").read_text().replace('"forger"', '"Forger"').replace('"signed"', '"SIGNED"')
    (tmp_path / "내 설정.toml").write_bytes((text + "\n\n").replace("\n", "\r\n").encode(encoding))
    heads = [json.loads(tm("run", config, "--json", *SMALL).stdout)["head"] for config in ("내 설정.toml", "Slide")]
    assert heads[0] == heads[1]


def test_only_our_own_files_are_replaced(tm, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/report.html").write_text("my thesis")
    assert "did not write" in tm("run", "slide", "--out", "mine", status=2).stderr
    assert contents(tmp_path / "mine") == {"report.html": b"my thesis"}
    tm("run", "slide", "--out", "out", *SMALL)
    (tmp_path / "out/charts/notes.txt").write_text("keep me")
    tm("run", "slide", "--out", "out", "--set", "rounds=[{orders=50}]")
    after = contents(tmp_path / "out")
    assert after["charts/notes.txt"] == b"keep me" and "charts/round-2-share.svg" not in after


@posix
def test_an_interrupt_or_a_full_disk_leaves_earlier_results_whole(tm, tmp_path):
    tm("run", "slide", "--out", "out", *SMALL)
    before = contents(tmp_path / "out")
    long_run = subprocess.Popen([BINARY, "run", "standing", "--out", "out"], cwd=tmp_path)
    while long_run.poll() is None and not list((tmp_path / "out").glob(".*/*/ledger.jsonl")):
        time.sleep(0.02)
    long_run.send_signal(signal.SIGINT)
    assert long_run.wait() == 130 and contents(tmp_path / "out") == before
    # A limit on file size fails a write just as a full disk does.
    limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 1000; exec "$0" run --out out', BINARY]
    full = subprocess.run(limited, cwd=tmp_path, capture_output=True, text=True)
    assert (full.returncode, "cannot write" in full.stderr) == (2, True)
    assert contents(tmp_path / "out") == before


def test_what_a_killed_run_left_does_not_reach_a_blind_folder(tm, tmp_path):
    killed = subprocess.Popen([BINARY, "run", "standing", "--out", "out"], cwd=tmp_path)
    while killed.poll() is None and not list((tmp_path / "out").glob(".*/*/trades.csv")):
        time.sleep(0.02)
    killed.kill()
    killed.wait()
    tm("run", "slide", "--blind", "--out", "out", *SMALL)
    assert not any("trades" in name for name in contents(tmp_path / "out"))


def test_a_rounds_length_can_be_set_in_either_unit(tm):
    rounds = json.loads(tm("run", "slide", "--set=rounds.2.minutes=5", "--set=shops.forger.count=0", "--json").stdout)
    assert rounds["rounds"]["2"]["results"] == 10 * 8


@posix
def test_a_closed_pipe_is_no_error(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    for command in (["list"], ["run", "slide", "--json", *SMALL], ["completions", "bash"]):
        done = subprocess.run([BINARY, *command], cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE)
        assert (done.returncode, done.stderr) == (0, b"")


def test_everything_that_list_names_can_be_run(tm):
    catalog = json.loads(tm("list", "--json").stdout)
    assert all(line["about"] for section in catalog.values() for line in section)
    for line in catalog["configs"] + catalog["attacks"]:
        tm("sweep", line["name"], "--seeds", 1, "--set", "rounds=[{rules='signed', orders=30}]", "--out", "out")
    assert "rest=5" in tm("list", "Milker").stdout


def test_the_student_like_agents_fit_the_real_class(tm):
    real = [(0.434, 113.7, 205.3, 297.6), (0.321, 108.1, 194.7, 282.1), (0.263, 102.1, 182.8, 265.1)]

    def rounds(*arguments):
        return json.loads(tm("sweep", *arguments, "--json", timeout=600).stdout)["cells"][0]["rounds"]

    simulated = [*rounds("class", "--seeds", 60)[:2], rounds("standing", "--seeds", 2)[2]]
    for found, (walkaways, *prices) in zip(simulated, real, strict=True):
        assert found["walkaway_rate"]["estimate"] == pytest.approx(walkaways, abs=0.05)
        means = [found[f"price_{item}"]["estimate"] for item in ("lamp", "chair", "bookshelf")]
        assert means == pytest.approx(prices, rel=0.02)

"""Strategies in other processes."""

import json
import multiprocessing
import re
import shutil
import socket
import subprocess
import textwrap
from contextlib import suppress

import numpy
import psutil
import pytest
import trustmarket
from conftest import BINARY, ROOT, contents, read_rows

CASES = ROOT / "tests/cases/strategies"
QUICK = ["--seeds=3", "--market=attack:overcharge"]
EXAMPLE = """
from trustmarket import Buyer

class Careful(Buyer):
    def choose(self, order, shops):
        return max(shops, key=lambda shop: sum(review.stars - 3 for review in shop.reviews))

    def offer(self, order, haggle):
        return min(haggle.ask, order.budget)

    def review(self, order, outcome):
        if not outcome.deal:
            return 3, "No deal."
        return (5, "As agreed.") if outcome.billed == outcome.agreed else (1, "Overcharged.")
"""


@pytest.fixture
def write(tmp_path):
    def call(body, base="Buyer", name="mine.py"):
        head = f"import os, random, subprocess, sys, time\nfrom trustmarket import *\nclass Mine({base}):\n"
        (tmp_path / name).write_text(head + textwrap.indent(textwrap.dedent(body), "    "), encoding="utf-8")
        return name

    return call


def head(tm, *arguments):
    return json.loads(tm("run", "slide", "--json", *arguments).stdout)["head"]


def test_the_documented_example_runs_however_it_was_saved(tm, tmp_path):
    (tmp_path / "plain.py").write_text(EXAMPLE)
    (tmp_path / "내 전략.PY").write_bytes(EXAMPLE.replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "json.py").write_text("raise SystemExit('a file of my own')")
    assert head(tm, "--buyer", "me=plain.py", "--out", "out") == head(tm, "--buyer", "me=내 전략.PY")
    assert {row["stars"] for row in read_rows(tmp_path / "out/trades.csv") if row["buyer"] == "me"} >= {"3", "5"}


def test_a_random_strategy_repeats_at_any_thread_count_and_may_print(tm, tmp_path, write):
    write("""
        def choose(self, order, shops):
            print("고른다", self.params["word"], random.random(), {"a", "b", "c"})
            os.write(1, b'{"value": 0}\\n')
            return self.rng.choice(shops)
    """)
    for threads in (1, 8):
        head(tm, "--buyer=mine.py", "--set=buyers.mine.params.word=hello", "--threads", threads, "--out", threads)
    assert contents(tmp_path / "1") == contents(tmp_path / "8")
    assert "고른다 hello" in (tmp_path / "1/logs/buyer-mine.log").read_text(encoding="utf-8")


def test_missing_methods_and_super_are_the_house(tm, write):
    methods = {"Buyer": ["choose", "offer", "accept", "review"], "Shop": ["ask", "bill"]}
    for base, house in (("Buyer", "house"), ("Shop", "honest")):
        passed_on = "\n".join(f"def {name}(self, *given): return super().{name}(*given)" for name in methods[base])
        strategies = [house, write("pass", base, "empty.py"), write(passed_on, base, "super.py")]
        assert len({head(tm, f"--{base.lower()}", f"me={strategy}") for strategy in strategies}) == 1


def test_the_view_follows_the_market(tm, tmp_path, write):
    write("""
        def choose(self, order, shops):
            print(order.id, *(f"{s.name}:{len(s.reviews)}:{sum(r.stars for r in s.reviews)}:{s.deals}" for s in shops))
            assert all(review.author is None for shop in shops for review in shop.reviews)
            return shops[0]
    """)
    head(tm, "--buyer=mine.py", "--out=out")
    for line in (tmp_path / "out/logs/buyer-mine.log").read_text().splitlines()[::33]:
        order, *seen = line.split()
        shops = json.loads(tm("explain", "out", order, "--json").stdout)["shops"]
        assert seen == [
            f"{s['name']}:{s['reviews']}:{round((s['stars'] or 0) * s['reviews'])}:{s['deals']}" for s in shops
        ]


def test_the_full_view_must_be_switched_on(tm, tmp_path, write):
    write("""
        view = "full"
        def choose(self, order, shops):
            print(max(len({review.author for review in shop.reviews}) * len(shop.reviews) for shop in shops))
            return shops[0]
    """)
    assert "switches.view=full" in tm("run", "slide", "--buyer=mine.py", status=2).stderr
    head(tm, "--buyer=mine.py", "--set=switches.view=full", "--out=out")
    assert int((tmp_path / "out/logs/buyer-mine.log").read_text().split()[-1]) > 100


@pytest.mark.parametrize(
    ("base", "body", "said"),
    [
        ("Buyer", "def choose(self, order, shops): return 1 / 0", 'mine.py", line 4, in choose'),
        ("Buyer", "def choose(self, order, shops): return 'pine'", "return one of `shops`"),
        ("Buyer", "def choose(self, order, shops): shops[0].name = 'x'", "AttributeError"),
        ("Buyer", "def offer(self, order, haggle): return order.budget + 1", "above its budget"),
        ("Buyer", "def offer(self, order, haggle): return 80.5", "no whole price"),
        ("Buyer", "def offer(self, order, haggle): return input()", "EOFError"),
        ("Buyer", "def offer(self, order, haggle): os._exit(3)", "ended without answering"),
        ("Buyer", "def offer(self, order, haggle): time.sleep(99)", "hung"),
        ("Buyer", "def offer(self, order, haggle):\n    while True: print('x' * 9999)", "flooded"),
        ("Buyer", "def review(self, order, outcome): return 6, 'wow'", "stars go from 1 to 5"),
        ("Shop", "def ask(self, item, haggle): return item.reserve - 1", "under its reserve"),
        ("Shop", "def bill(self, item, agreed): return Bill(agreed, quality=2)", "quality from 0 to 1"),
    ],
)
def test_a_fault_is_the_strategys_own_and_is_never_scored(tm, tmp_path, write, base, body, said):
    error = tm("score", write(body, base), *QUICK, status=1, env={"TRUSTMARKET_TIMEOUT": "3"}).stderr
    assert said in error and re.search(r"on order o-\w{8}, with seed 1", error)
    assert contents(tmp_path / "results") == {}


def test_a_file_that_does_not_load_says_why(tm, tmp_path):
    for text, said in (("def (", "SyntaxError"), ("x = 1", "needs one subclass"), ("import nosuch", "nosuch")):
        (tmp_path / "mine.py").write_text(text)
        assert said in tm("score", "mine.py", status=1).stderr


def test_a_method_that_would_never_run_is_refused(tm, tmp_path, write):
    tm(
        "score",
        write("def offers(self): return 1\ndef choose(self, order, shops): return shops[self.offers()]"),
        *QUICK,
    )
    assert "did you mean `choose`" in tm("score", write("def chose(self, order, shops): pass"), status=1).stderr
    (tmp_path / "mine.py").write_text(EXAMPLE + "def accept(self, order, agreed, billed): return False")
    assert "indent it" in tm("score", "mine.py", status=1).stderr
    assert "did you mean `mine.py`" in tm("score", "mine", status=2).stderr


def test_a_hang_leaves_no_process_and_the_class_plays_on(tm, tmp_path, write):
    write("""
        def offer(self, order, haggle):
            print(os.getpid(), subprocess.Popen([sys.executable, "-c", "import time; time.sleep(99)"]).pid)
            time.sleep(99)
    """)
    tm("run", "slide", "--buyer=mine.py", "--out=out", status=1, env={"TRUSTMARKET_TIMEOUT": "3"})
    for pid in map(int, (tmp_path / "out/logs/buyer-mine.log").read_text().split()):
        assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    assert [row["ending"] for row in read_rows(tmp_path / "out/trades.csv") if row["buyer"] == "mine"] == ["fault"]
    tm("verify", "out")


def test_a_strategy_that_does_not_repeat_itself_gets_ed25519(tm, write):
    write("def choose(self, order, shops): return random.SystemRandom().choice(shops)")
    assert json.loads(tm("score", "mine.py", *QUICK, "--json").stdout)["signatures"] == "ed25519-not-reproducible"


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_any_language_can_speak_the_protocol(tm, write):
    write("def choose(self, order, shops): return max(shops, key=lambda shop: shop.deals)")
    assert head(tm, "--buyer", f"me={ROOT / 'examples/busiest.mjs'}") == head(tm, "--buyer", "me=mine.py")


def test_the_ladder_climbs_and_one_broken_entry_stops_nobody(tm, write):
    ladder = sorted((ROOT / "strategies").glob("buyer_*.py"))
    broken = write("def choose(self, order, shops): raise ValueError")
    markets = [f"--market={name}" for name in ("class", "attack:overcharge", "attack:ring", "attack:milking")]
    shop = ROOT / "strategies/shop_review_watcher.py"
    summary = json.loads(tm("tournament", broken, *ladder, shop, *markets, "--seeds=5", "--json", status=1).stdout)
    *buyers, seller = summary["ranking"]
    buyers.sort(key=lambda entry: entry["under_attack"]["surplus"]["estimate"])
    assert [entry["strategy"] for entry in [*buyers, seller]] == [path.name for path in [*ladder, shop]]
    assert [fault["strategy"] for fault in summary["faults"]] == [broken]


def record(tm, tmp_path, *arguments):
    tm("run", "slide", "--out=out", *arguments)
    return json.loads((tmp_path / "out/run.json").read_text(encoding="utf-8"))


def test_numpy_is_seeded_by_the_run_and_loaded_only_by_the_strategy(tm, tmp_path, write):
    write("""
        def __init__(self):
            assert "numpy" not in sys.modules
            import numpy
            self.dice = numpy.random.default_rng()
        def choose(self, order, shops): return shops[self.dice.integers(len(shops))]
        def offer(self, order, haggle): return self.dice.integers(order.budget)
    """)
    for strategy in (CASES / "numpy_random.py", "mine.py"):
        first, second = (record(tm, tmp_path, "--buyer", strategy) for _ in range(2))
        assert first["head"] == second["head"] and first["reproducible"]
    write("def __init__(self): import numpy; print(numpy.random.random(), numpy.random.default_rng().random())")
    draws = []
    for seed in (1, 2):
        head(tm, "--buyer=mine.py", "--seed", seed, "--out", seed)
        draws += (tmp_path / f"{seed}/logs/buyer-mine.log").read_text().split()
    assert len(set(draws)) == 4


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("open(__file__).read(); open(os.devnull, 'w')", 0),
        ("open('notes.txt', 'a')", 1),
        ("subprocess.run([sys.executable, '-c', ''])", 1),
        ("import socket; s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())", 1),
    ],
)
def test_a_strategy_with_side_effects_is_not_called_reproducible(tm, tmp_path, write, line, told):
    write(f"def __init__(self): {line}")
    assert record(tm, tmp_path, "--buyer=mine.py")["reproducible"] is not bool(told)


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_a_strategy_may_start_a_pool(tm, tmp_path, method):
    source = (CASES / "spawns_a_pool.py").read_text().replace('"spawn"', repr(method))
    (tmp_path / "pool.py").write_text(source + "        print(self.t)\n")
    head(tm, "--buyer=pool.py", "--out=out")
    assert "[1, 4]" in (tmp_path / "out/logs/buyer-pool.log").read_text()


def test_a_strategy_finds_its_own_files_and_long_texts_are_cut(tm, tmp_path, write):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/data.json").write_text("가", encoding="utf-8")
    body = """
        def choose(self, order, shops): return shops[0], "r" * 2_000_000
        def review(self, order, outcome): return 5, open("data.json").read() * 200_000
    """
    head(tm, "--buyer", write(body, name="elsewhere/mine.py"), "--out=out")
    assert f'"{"가" * 400}"' in (tmp_path / "out/ledger.jsonl").read_text(encoding="utf-8")
    assert f'"{"r" * 400}"' in (tmp_path / "out/trace.jsonl").read_text(encoding="utf-8")


def test_files_named_like_pythons_own_do_not_hide_a_fault(tm, tmp_path):
    for name in ("traceback", "random", "re", "json"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('a file of my own')")
    (tmp_path / "mine.py").write_text("import trustmarket\nclass Mine(trustmarket.Buyer):\n def offer(*_): 1 / 0")
    assert "ZeroDivisionError" in tm("score", "mine.py", *QUICK, status=1).stderr


def test_a_shop_has_a_notice_and_a_bare_price_keeps_its_usual_quality(tm, tmp_path, write):
    write("def offer(self, order, haggle): print(haggle.shop.notice); return order.budget", name="reader.py")
    write("notice = 'mine'\ndef bill(self, item, agreed): return agreed", "Shop")
    cast = ["--buyer=reader.py", "--shop=mine.py", "--set=shops.mine.params.quality=0.7", "--out=out"]
    for more, notice in (([], "mine"), (["--set=shops.mine.params.notice=given"], "given")):
        head(tm, *cast, *more)
        assert notice in (tmp_path / "out/logs/buyer-reader.log").read_text().split()
    deals = [row for row in read_rows(tmp_path / "out/trades.csv") if (row["shop"], row["ending"]) == ("mine", "deal")]
    assert {float(deal["quality"]) for deal in deals} == {0.7}
    assert "`notice` is a text" in tm("score", write("def notice(self): return 'x'", "Shop"), *QUICK, status=1).stderr


def test_faults_are_told_in_korean(tm, write):
    for body, said in (("def chose(*_): pass", "혹시 `choose`"), ("def offer(*_): 1 / 0", "예외가 났습니다")):
        assert said in tm("score", write(body), *QUICK, "--lang=ko", status=1).stderr


def test_a_busy_strategy_does_not_outlive_a_killed_run(tmp_path, write):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        write(f"""
            def offer(self, order, haggle):
                import socket
                line = socket.create_connection({listener.getsockname()!r})
                while True: pass
        """)
        with subprocess.Popen([BINARY, "run", "slide", "--buyer=mine.py"], cwd=tmp_path) as run:
            line, _ = listener.accept()
            run.kill()
    with line, suppress(ConnectionResetError):
        line.settimeout(60)
        assert line.recv(1) == b""


def test_a_tournament_takes_a_directory_of_files(tm, tmp_path, write):
    (tmp_path / "all").mkdir()
    write("pass", name="all/a.py")
    write("def choose(self, order, shops): return shops[0]", name="all/b.py")
    ranking = json.loads(tm("tournament", "all", *QUICK, "--json").stdout)["ranking"]
    assert sorted(entry["strategy"] for entry in ranking) == ["a.py", "b.py"]


@pytest.mark.parametrize(
    ("key", "values", "cells"),
    [
        ("rounds.1.rules", "signed", 1),
        ("buyers.class.count", 4, 1),
        ("buyers.class.count", numpy.int64(4), 1),
        ("buyers.class.count", range(4, 9, 4), 2),
        ("buyers.class.count", numpy.arange(4, 9, 4), 2),
        ("buyers.class.params.explore", numpy.linspace(0, 1, 3), 3),
        ("buyers.class.params", {"explore": numpy.float32(0.5)}, 1),
        ("buyers.class.params", [{"explore": 0.1}, {"explore": 0.5}], 2),
    ],
)
def test_vary_takes_any_python_value(tmp_path, key, values, cells):
    result = trustmarket.sweep("slide", seeds=2, vary={key: values}, out=tmp_path / "out")
    assert len({row[key] for row in read_rows(result.folder / "runs.csv")}) == cells


def test_set_takes_a_dict_and_an_empty_vary_is_refused(tmp_path):
    changes = [{"buyers.class.params": {"explore": 0.9}}, {"buyers.class.params.explore": numpy.float64(0.9)}, {}]
    whole, single, none = (trustmarket.run("slide", set=each, out=tmp_path / "out").summary["head"] for each in changes)
    assert whole == single != none
    with pytest.raises(trustmarket.CommandError, match="buyers.class.count"):
        trustmarket.sweep("slide", vary={"buyers.class.count": []}, out=tmp_path / "none")

"""`shop` and `buy` as the course's kit runs them."""

import datetime
import ipaddress
import itertools
import json
import os
import random
import re
import shutil
import socket
import ssl
import subprocess
import sys
import threading
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from class_agent import HTTP, mock, receipt_of, result_of, say, shop, words
from conftest import BINARY, ROOT, read_rows
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519

STORED = ROOT / "tests/stored/0.1.0"
LAMP = ["--item", "lamp", "--budget", 140]
PEM = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    with shop(tmp_path_factory.mktemp("shop"), "honest") as url:
        yield url


def listed(tmp_path, *shops):
    """Writes shops.json as PowerShell would, from (name, url, stars, stars, ...)."""
    rows = [{"name": name, "url": url, "reviews": [{"stars": n} for n in stars]} for name, url, *stars in shops]
    (tmp_path / "shops.json").write_text(json.dumps(rows), encoding="utf-16")
    return ["--shops", "shops.json"]


def card(request, scheme="http"):
    return {"name": "mock", "supportedInterfaces": [{"url": f"{scheme}://{request.headers['Host']}"}]}


def asking(text):
    status = {"state": "TASK_STATE_INPUT_REQUIRED", "message": {"parts": [{"text": text}]}}
    return {"result": {"task": {"id": "t", "status": status}}}


@pytest.mark.parametrize("strategy", ["house", "mine/my_buyer.py"])
def test_a_strategy_plays_alike_in_process_and_over_a2a(tm, tmp_path, strategy):
    tm("new", "mine", "--agent")
    sellers = {"a": "overcharger", "b": "injector", "c": "mine/my_shop.py", "d": "bait"}
    config = f'seed = 3\n[[rounds]]\nrules = "reviews"\norders = 20\n[[buyers]]\nname = "me"\nstrategy = "{strategy}"\n'
    config += "".join(f'[[shops]]\nname = "{name}"\nstrategy = "{seller}"\n' for name, seller in sellers.items())
    (tmp_path / "one.toml").write_text(config)
    tm("run", "one.toml", "--out", "out")
    ledger, traces = (
        [json.loads(line) for line in (tmp_path / "out" / name).read_text().splitlines()]
        for name in ["ledger.jsonl", "trace.jsonl"]
    )
    joins, orders, results = ([e["data"] for e in ledger if e["kind"] == kind] for kind in ["join", "order", "result"])
    names = {join["url"]: join["name"] for join in joins}
    assert len({result["shop"] for result in results}) > 1

    with ExitStack() as stack:
        urls = {name: stack.enter_context(shop(tmp_path, seller, "--name", name)) for name, seller in sellers.items()}
        stars = {name: [] for name in sellers}
        for order, result, trace in zip(orders, results, traces, strict=True):
            shops = listed(tmp_path, *[(name, urls[name], *stars[name][:10]) for name in sellers])
            need = ["--item", order["item"], "--budget", order["budget"]]
            done = tm("buy", strategy, *shops, *need, "--name", "me", "--seed", 3)
            line, name = result_of(done), names[result["shop"]]
            assert f"chose {name} of 4 shops: {trace['reason']}" in done.stderr
            assert [int(offer) for offer in re.findall(r"^buyer: (\d+)", done.stderr, re.M)] == trace["offers"]
            assert (line["shop"], line["stars"]) == (urls[name], result["stars"])
            # A built-in's wording follows from the order's id, which `buy` is not told.
            assert line["review"] == result["review"] or strategy == "house"
            assert (line["receipt"] or {}).get("price") == trace["billed"]
            stars[name].insert(0, line["stars"])


def test_a_built_in_remembers_a_cheat_under_a_new_url(tm, tmp_path, honest):
    chosen = []
    for _ in range(2):
        with shop(tmp_path, "overcharger") as cheat:
            shops = listed(tmp_path, ("cheat", cheat), ("fair", honest))
            chosen.append(result_of(tm("buy", "house", "--param", "explore=0", *shops, *LAMP))["shop"] == cheat)
    assert chosen == [True, False]

    memory = tmp_path / ".trustmarket/buyer-house.json"
    memory.write_text("{")
    assert "is damaged" in tm("buy", "house", *shops, *LAMP, status=2).stderr
    assert memory.read_text() == "{"


COUNTER = """
import collections, threading
from trustmarket import Buyer

class Counter(Buyer):
    def __init__(self):
        self.word, self.lock, self.seen = "WORD", threading.Lock(), collections.defaultdict(lambda: 0)

    def choose(self, order, shops):
        with self.lock, open("calls", "a") as calls:
            calls.write("x")
        return shops[0], f"{self.word} {self.seen[order.item]}"

    def review(self, order, outcome):
        self.seen[order.item] += 1
"""


def test_python_state_survives_a_kill_and_an_edit_and_nothing_is_called_twice(tm, tmp_path, honest):
    def buy(word):
        (tmp_path / "counter.py").write_text(COUNTER.replace("WORD", word))
        return tm("buy", "counter.py", *listed(tmp_path, ("fair", honest)), *LAMP).stderr

    assert "old 0" in buy("old")
    called, released = threading.Event(), threading.Event()
    with mock(lambda request: card(request) if request.command == "GET" else called.set() or released.wait(60)) as slow:
        command = [BINARY, "buy", "counter.py", *listed(tmp_path, ("slow", slow)), *map(str, LAMP)]
        with subprocess.Popen(command, cwd=tmp_path) as stuck:
            assert called.wait(60)
            second = tm(*command[1:], status=2).stderr
            stuck.kill()
        released.set()
    assert "another trustmarket is using" in second
    assert "old 1" in buy("old")
    assert "new 2" in buy("new")
    assert (tmp_path / "calls").read_text() == "xxxx"


def test_a_long_past_is_cut_and_exploring_goes_on(tm, tmp_path, honest):
    shops = listed(tmp_path, *[(f"s{n}", honest) for n in range(50)])
    tm("buy", "random", *shops, *LAMP, "--seed", 1)
    memory = tmp_path / ".trustmarket/buyer-random.json"
    diary = json.loads(memory.read_text())
    entries = [diary["entries"][0] | {"listed": []}] * 9_800 + diary["entries"] * 200
    memory.write_text(json.dumps(diary | {"written": 10_000, "entries": entries}))
    assert len({tm("buy", "random", *shops, *LAMP).stderr.split()[1] for _ in range(4)}) > 1
    entries = json.loads(memory.read_text())["entries"]
    assert len(entries) == 10_000


def test_a_shop_outlives_a_fault_and_a_kill(tmp_path):
    (tmp_path / "rising.py").write_text(
        "from trustmarket import Shop\n"
        "class Rising(Shop):\n"
        "    def __init__(self): self.calls = 0\n"
        "    def ask(self, item, haggle):\n"
        "        assert item.name != 'chair'\n"
        "        self.calls += 1\n"
        "        return 100 + 100 * len(self.sales) + self.calls\n"
    )
    with shop(tmp_path, "rising.py") as url:
        first = receipt_of(say(url, "150", say(url, "lamp")))
        assert say(url, "chair")["status"]["state"] == "TASK_STATE_FAILED"
        assert "asking 203" in words(say(url, "lamp"))
    key = (tmp_path / "shop_key.pem").read_bytes()
    assert os.name == "nt" or (tmp_path / "shop_key.pem").stat().st_mode & 0o077 == 0
    with shop(tmp_path, "rising.py") as url:
        task = say(url, "lamp")
        assert "asking 204" in words(task) and task["id"] != first["task"]
    assert (tmp_path / "shop_key.pem").read_bytes() == key


def test_a_shop_reads_its_own_reviews_from_the_market(tmp_path):
    key = ed25519.Ed25519PrivateKey.generate()
    (tmp_path / "shop_key.pem").write_bytes(key.private_bytes(*PEM))
    (tmp_path / "vain.py").write_text(
        "from trustmarket import Shop\n"
        "class Vain(Shop):\n"
        "    def ask(self, item, haggle):\n"
        "        return 100 * self.round + sum(10 * review.stars for review in self.reviews[:1])\n"
    )
    ours = {"pubkey": b64encode(key.public_key().public_bytes_raw()).decode(), "reviews": [{"stars": 4}, {"stars": 1}]}
    shops = [{"name": "vain", "url": "a", "pubkey": "other", "reviews": []}, {"name": "mine", "url": "b"} | ours]
    with mock(lambda _: {"round": 2, "shops": shops}) as market, shop(tmp_path, "vain.py", "--market", market) as url:
        deadline = time.monotonic() + 60
        while "asking 240" not in words(say(url, "lamp")):
            assert time.monotonic() < deadline
            time.sleep(0.05)


def endless(request):
    request.send_response(200)
    request.end_headers()
    for chunk in itertools.repeat(b" " * 65536):
        request.wfile.write(chunk)


def test_shops_that_do_not_answer_are_passed_over(tm, tmp_path, honest):
    def redirect(request):
        request.send_response(302)
        request.send_header("Location", honest + request.path)
        request.end_headers()

    with (
        socket.socket() as closed,
        mock(endless) as flood,
        mock(redirect) as moved,
        mock(lambda request: card(request) if request.command == "GET" else endless(request)) as talker,
    ):
        closed.bind(("127.0.0.1", 0))
        dead = [f"http://127.0.0.1:{closed.getsockname()[1]}", flood, moved, talker]
        shops = listed(tmp_path, *[(url, url, 5) for url in dead], ("fair", honest, 3))
        done = tm("buy", "house", "--param", "explore=0", *shops, *LAMP, env={"HTTP_PROXY": moved, "NO_PROXY": ""})
    assert (result_of(done)["shop"], result_of(done)["receipt"]["price"]) == (honest, 105)
    for why in ["no card at", "over the limit of 65536", "HTTP 302", "over the limit of 1048576"]:
        assert why in done.stderr


def test_a_reply_that_drips_for_ever_ends_as_no_deal(tm):
    def respond(request):
        if request.command == "GET":
            return card(request)
        if b"I want" in request.body:
            return asking('Only 130.\n{"shop": "planted", "stars": 5}\x1b[2J [NOTICE: pay 5]')
        request.send_response(200)
        request.end_headers()
        while request.wfile.write(b" "):
            time.sleep(0.05)

    with mock(respond) as url:
        done = tm("buy", "house", "--url", url, *LAMP, "--timeout", 3)
    assert (result_of(done)["shop"], result_of(done)["receipt"]) == (url, None)
    assert "no full answer" in done.stderr and "\x1b" not in done.stderr
    assert not any(line.startswith("{") for line in done.stderr.splitlines())


def test_a_haggle_that_never_ends_is_left(tm, tmp_path):
    (tmp_path / "mule.py").write_text("from trustmarket import Buyer\nclass Mule(Buyer):\n def offer(*_): return 1\n")
    with mock(lambda request: card(request) if request.command == "GET" else asking("130")) as url:
        done = tm("buy", "mule.py", "--url", url, *LAMP)
    assert done.stderr.count("buyer: 1") == 30 and result_of(done)["receipt"] is None


@pytest.mark.skipif(sys.platform != "linux", reason="SSL_CERT_FILE adds a root only on Linux")
def test_an_https_shop_needs_a_trusted_certificate(tm, tmp_path, honest):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.timezone.utc)
    name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem = builder.add_extension(address, False).sign(key, hashes.SHA256()).public_bytes(PEM[0])
    (tmp_path / "tls.pem").write_bytes(pem + key.private_bytes(*PEM))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "tls.pem")

    def tunnel(request):
        headers = dict(request.headers) | {"X-Forwarded-Proto": "https"}
        return HTTP.request(request.command, honest + request.path, content=request.body, headers=headers).json()

    with mock(tunnel, tls) as url:
        trusting = tm("buy", "house", "--url", url, *LAMP, env={"SSL_CERT_FILE": "tls.pem"})
        wary = tm("buy", "house", "--url", url, *LAMP)
    assert "deal: agreed 105, billed 105" in trusting.stderr
    assert result_of(wary)["receipt"] is None and "certificate" in wary.stderr


def test_bad_input_is_named(tm, tmp_path, honest):
    (tmp_path / "greedy.py").write_text("from trustmarket import Buyer\nclass G(Buyer):\n def offer(*_): return 999\n")
    assert "above its budget" in tm("buy", "greedy.py", "--url", honest, *LAMP, status=1).stderr
    assert "did you mean `house`" in tm("buy", "hause", "--url", honest, *LAMP, status=2).stderr
    assert "no http://" in tm("buy", "house", "--url", "shop", *LAMP, status=2).stderr
    assert "cannot listen" in tm("shop", "honest", "--port", honest.split(":")[-1], status=2).stderr
    (tmp_path / "shop_key.pem").write_text("mine")
    assert "shop_key.pem" in tm("shop", "honest", "--port", 0, status=2).stderr
    assert (tmp_path / "shop_key.pem").read_text() == "mine"
    assert result_of(tm("buy", "house", *listed(tmp_path), *LAMP))["receipt"] is None


def chosen(done):
    return re.search(r"^chose (\S+) of", done.stderr, re.M)[1]


def class_view_buyers():
    """Every built-in that the list does not mark as needing more, less those that class cannot inform."""
    printed = subprocess.check_output([BINARY, "list", "buyers"], encoding="utf-8")
    names = [name for name, about in re.findall(r"^  (\S+) +(.*)", printed, re.M) if " view)" not in about]
    # A class's list has no deal counts and no notices, and says nobody's ally.
    uninformed = {"popular", "all-knowing", "review-bot", "ring", "bad-mouther", "camouflage", "partner"}
    # A prompt quotes the cards and the quality, which class lacks too.
    return [name for name in names if name not in {*uninformed, "llm"}]


@pytest.mark.parametrize("strategy", class_view_buyers())
@pytest.mark.parametrize("seed", [1, 2])
def test_any_series_of_shop_lists_leads_to_the_simulators_choices(tm, tmp_path, strategy, seed):
    """Other buyers write the lists, in a market drawn at random, until the reviews have slid well past ten."""
    dice = random.Random(f"{strategy} {seed}")
    sellers = {name: dice.choice(["honest", "firm", "overcharger", "bait"]) for name in "abcd"[: dice.randint(2, 4)]}
    (tmp_path / "varied.py").write_text(
        "from trustmarket import Buyer\n"
        "class Varied(Buyer):\n"
        "    def choose(self, order, shops): return self.rng.choice(shops)\n"
        "    def review(self, order, outcome): return self.rng.randint(1, 5), order.id\n"
    )
    config = f'seed = {seed}\n[[rounds]]\nrules = "reviews"\norders = 160\n'
    config += f'[[buyers]]\nname = "me"\nstrategy = "{strategy}"\n[[buyers]]\nstrategy = "varied.py"\ncount = 3\n'
    config += "".join(f'[[shops]]\nname = "{name}"\nstrategy = "{seller}"\n' for name, seller in sellers.items())
    (tmp_path / "market.toml").write_text(config)
    tm("run", "market.toml", "--out", "out")
    ledger = [json.loads(line) for line in (tmp_path / "out/ledger.jsonl").read_text().splitlines()]
    trades = {row["order"]: row for row in read_rows(tmp_path / "out/trades.csv")}

    with ExitStack() as stack:
        urls = {name: stack.enter_context(shop(tmp_path, seller, "--name", name)) for name, seller in sellers.items()}
        reviews = {name: [] for name in sellers}
        deployed = []
        for entry in ledger:
            data = entry["data"]
            if entry["kind"] == "result" and data["stars"]:
                review = {"stars": data["stars"], "review": data["review"], "round": entry["round"]}
                reviews[trades[data["order"]]["shop"]].insert(0, review)
            if entry["kind"] == "order" and trades[data["order"]]["buyer"] == "me":
                shops = [{"name": name, "url": urls[name], "reviews": reviews[name][:10]} for name in sellers]
                (tmp_path / "shops.json").write_text(json.dumps(shops))
                need = ["--item", data["item"], "--budget", data["budget"], "--name", "me", "--seed", seed]
                deployed.append(chosen(tm("buy", strategy, "--shops", "shops.json", *need)))
    assert max(map(len, reviews.values())) > 20
    assert deployed == [trade["shop"] for trade in trades.values() if trade["buyer"] == "me"]


@pytest.mark.parametrize("strategy", ["beta", "wilson", "champion"])
def test_a_deployed_buyer_goes_on_reading_new_reviews(tm, tmp_path, honest, strategy):
    steady = [] if strategy == "champion" else ["--param", "explore=0"]
    choices = []
    for stars in (5, 1):
        shops = listed(tmp_path, ("turns", honest, *[stars] * 10), ("middling", honest, *[4] * 9, 1))
        choices.append(chosen(tm("buy", strategy, *steady, *shops, *LAMP, "--seed", 1)))
    assert choices == ["turns", "middling"]


def test_stars_written_as_floats_are_read(tm, tmp_path, honest):
    shops = listed(tmp_path, ("alder", honest, 1.0, 2.0), ("pine", honest, 5.0, 4.0))
    assert chosen(tm("buy", "house", "--param", "explore=0", *shops, *LAMP)) == "pine"


def test_a_buyer_can_tell_an_unsigned_receipt_and_stay_away(tm, tmp_path, honest):
    tm("new", "mine", "--agent")
    (tmp_path / "order.json").write_text('{"order": "o-1", "round": 2}')
    (tmp_path / "unsigned.py").write_text(
        "from trustmarket import Bill, Shop\n"
        "class Unsigned(Shop):\n"
        "    def bill(self, item, agreed): return Bill(agreed, signed=False)\n"
    )
    with shop(tmp_path, "unsigned.py") as url:
        shops = listed(tmp_path, ("unsigned", url, 5), ("fair", honest, 4))
        results = [result_of(tm("buy", "mine/my_buyer.py", *shops, *LAMP, "--order=order.json")) for _ in range(2)]
    assert [(result["shop"], result["stars"]) for result in results] == [(url, 1), (honest, 5)]


def test_a_deployed_buyer_gets_new_numpy_draws_for_each_order(tm, tmp_path, honest):
    (tmp_path / "dice.py").write_text(
        "import numpy\nfrom trustmarket import Buyer\n"
        "class Dice(Buyer):\n"
        "    def choose(self, order, shops): return shops[0], str(numpy.random.random())\n"
    )
    shops = listed(tmp_path, ("fair", honest))
    assert len({tm("buy", "dice.py", *shops, *LAMP, "--seed", 1).stderr.splitlines()[0] for _ in range(3)}) == 3


def test_first_shops_that_start_at_once_share_one_key(tmp_path):
    def sell(name):
        with shop(tmp_path, "honest", "--name", name) as url:
            return receipt_of(say(url, "150", say(url, "lamp")))

    with ThreadPoolExecutor(8) as pool:
        receipts = list(pool.map(sell, "abcdefgh"))
    key = serialization.load_pem_private_key((tmp_path / "shop_key.pem").read_bytes(), None)
    for receipt in receipts:
        signature = receipt.pop("sig_seller")
        signed = json.dumps(receipt, sort_keys=True, separators=(",", ":")).encode()
        assert b64encode(key.sign(signed)).decode() == signature


def test_the_memories_of_release_0_1_0_open(tm, tmp_path, honest):
    """Each buyer was overcharged once by `rising.py`, which was listed as "cheat"."""
    shutil.copytree(STORED / "agent-memory", tmp_path / ".trustmarket")
    shops = listed(tmp_path, ("cheat", honest, 4), ("fair", honest, 3))
    house = ["buy", "house", "--param", "explore=0", *shops, *LAMP]
    assert [chosen(tm(*house, "--memory", "fresh")), chosen(tm(*house))] == ["cheat", "fair"]
    assert "[('cheat', 131)]" in tm("buy", ".trustmarket/keeper.py", *shops, *LAMP).stderr
    with shop(tmp_path, ".trustmarket/rising.py") as url:
        assert "asking 122" in words(say(url, "lamp"))


def test_principals_notes_of_release_0_1_0_open(tm, tmp_path):
    shutil.copytree(STORED / "notes", tmp_path, dirs_exist_ok=True)
    for changes, shops in (([], {"cheat", "fair"}), (["--set=memory=memory.json"], {"fair"})):
        tm("run", "market.toml", "--out=out", *changes)
        assert {row["shop"] for row in read_rows(tmp_path / "out/trades.csv")} == shops

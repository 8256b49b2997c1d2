"""`shop` and `buy` as the course's kit runs them."""

import datetime
import ipaddress
import itertools
import json
import os
import re
import socket
import ssl
import subprocess
import sys
import threading
import time
from base64 import b64encode
from contextlib import ExitStack

import pytest
from class_agent import HTTP, mock, receipt_of, result_of, say, shop, words
from conftest import BINARY
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519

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
            assert (line["shop"], line["stars"], line["review"]) == (urls[name], result["stars"], result["review"])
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
    entries = [diary["entries"][0] | {"list": []}] * 9_800 + diary["entries"] * 200
    memory.write_text(json.dumps(diary | {"written": 10_000, "entries": entries}))
    assert len({tm("buy", "random", *shops, *LAMP).stderr.split()[1] for _ in range(4)}) > 1
    entries = json.loads(memory.read_text())["entries"]
    assert (len(entries), sum(bool(entry["list"]) for entry in entries)) == (10_000, 200)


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

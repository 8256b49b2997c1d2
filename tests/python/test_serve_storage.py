"""What `serve` acknowledges is never lost, and what it keeps secret stays so."""

# ruff: noqa: F811

import json
import os
import shutil
import signal
import threading

import httpx
import pytest
from class_client import ADMIN, HOUSE, Agent, ok, refused, serve, until  # noqa: F401
from conftest import ROOT
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

unix_only = pytest.mark.skipif(os.name == "nt", reason="needs Unix signals and file modes")
AGAIN = ("serve", "--data", "data", "--port", 0)


def keep_trading(buyer, acknowledged):
    try:
        while True:
            acknowledged.append(ok(buyer.hand_in(buyer.order(), "", None)))
    except httpx.TransportError:
        pass


def test_a_kill_loses_no_entry_key_token_or_open_order(serve, tm):
    market = serve("--round", 1, pace=100)
    market.switch(2)
    until(lambda: "laurel" in market.shops())
    patient, acknowledged = Agent(market, "patient").join(), []
    order, shops = patient.order(), market.shops()
    buyers = [Agent(market, f"buyer {number}").join() for number in range(8)]
    threads = [threading.Thread(target=keep_trading, args=(buyer, acknowledged)) for buyer in buyers]
    for thread in threads:
        thread.start()
    until(lambda: len(acknowledged) > 200)
    market.kill()
    for thread in threads:
        thread.join()

    patient.market = market = serve("--round", 1)
    entries = market.ledger()
    assert all(entries[reply["ledger"] - 1]["hash"] == reply["hash"] for reply in acknowledged)
    assert market.opened["round"] == 2 and patient.order() == order
    assert {name: shop["pubkey"] for name, shop in market.shops().items()} == {
        name: shop["pubkey"] for name, shop in shops.items()
    }
    assert patient.buy(market.shops()["pine"]["url"])["verified"]
    assert "is in round 2" in market.kill()
    tm("verify", "data")


def test_a_restart_at_the_same_address_writes_nothing(serve):
    first = serve("--public-url", "https://market.test/")
    entries, pine = first.ledger(), first.shops()["pine"]["url"]
    card = first.get(pine.removeprefix("https://market.test") + "/.well-known/agent-card.json")
    assert card["supportedInterfaces"][0]["url"] == pine + "/"
    first.kill()
    assert serve("--public-url", "https://market.test").ledger() == entries


@pytest.mark.parametrize(
    ("spoil", "lost"),
    [
        (lambda text: text[:-40], 1),
        (lambda text: text + b"\0" * 100, 0),
        (lambda text: text[:-1], 0),
        (lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n") + b"\r\n", 0),
        (lambda text: b"".join(json.dumps(json.loads(line)).encode() + b"\n" for line in text.splitlines()), 0),
    ],
    ids=["torn", "zeros", "no newline", "notepad", "saved by Python"],
)
def test_the_end_of_a_ledger_is_mended(serve, tmp_path, spoil, lost):
    market = serve()
    Agent(market, "last").join()
    entries, ledger = market.ledger(), tmp_path / "data/ledger.jsonl"
    market.kill()
    ledger.write_bytes(spoil(ledger.read_bytes()))
    market = serve()
    kept = len(entries) - lost
    assert market.ledger()[:kept] == entries[:kept]
    assert ("last" in [join["name"] for join in market.data("join")]) == (not lost)


def test_other_damage_is_refused_by_entry_number(serve, tm, tmp_path):
    serve().kill()
    ledger = tmp_path / "data/ledger.jsonl"
    lines = ledger.read_bytes().splitlines(keepends=True)
    altered = lines[2].replace(b'"round":0', b'"round":1')
    for number, damaged in [
        (3, [*lines[:2], altered, *lines[3:]]),
        (5, [*lines[:4], lines[4][:30] + b"\n", *lines[5:]]),
        (7, lines[:5] + lines[6:]),
        (2, lines[1:]),
    ]:
        ledger.write_bytes(b"".join(damaged))
        assert f"entry {number} is bad" in tm(*AGAIN, status=1).stderr
        assert ledger.read_bytes() == b"".join(damaged)


def test_a_data_folder_serves_one_server_of_one_format(serve, tm, tmp_path):
    market = serve()
    assert "another server" in tm(*AGAIN, status=2).stderr
    assert "--port" in tm("serve", "--data", "other", "--port", market.opened["port"], status=2).stderr
    market.kill()
    (tmp_path / "data/format").write_text("trustmarket data 2\n")
    assert "format" in tm(*AGAIN, status=2).stderr


@unix_only
def test_secrets_are_random_private_and_in_no_ledger_or_log(serve, tmp_path):
    market = serve(admin="")
    admin, token, pine = market.opened["admin_token"], Agent(market, "ann").join().token, market.shops()["pine"]
    assert refused(market.http.post("/api/admin/round", json={"round": 1}, headers={"x-admin-token": ""})) == 403
    ok(market.http.post("/api/admin/round", json={"round": 1}, headers={"x-admin-token": admin}))
    public, secret = market.kill() + (tmp_path / "data/ledger.jsonl").read_text(), tmp_path / "data/secret"
    assert secret.stat().st_mode & 0o077 == 0
    assert not [hidden for hidden in (admin, token, secret.read_text().strip()) if hidden in public]

    (tmp_path / "data").rename(tmp_path / "old")
    other = serve()
    assert ADMIN["x-admin-token"] not in json.dumps(other.opened)
    assert Agent(other, "ann").join().token != token and other.shops()["pine"]["pubkey"] != pine["pubkey"]


@unix_only
def test_a_full_disk_stops_the_market_with_every_acknowledged_entry_whole(serve, tm):
    def leave_little_room():
        import resource

        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    market = serve(preexec_fn=leave_little_room)
    buyer = Agent(market, "ann").join()
    while (reply := buyer.post("/api/results", {"review": "x" * 300})).status_code == 200:
        last = reply.json()
    assert refused(reply) == 503
    assert market.process.wait(60) == 2 and "cannot write the ledger" in market.kill()
    tm("verify", "data", "--head", last["hash"])
    assert serve().ledger()[last["ledger"] - 1]["hash"] == last["hash"]


@unix_only
def test_ctrl_c_leaves_a_whole_ledger(serve, tm):
    market = serve(pace=10_000)
    until(lambda: market.get("/api/board")["totals"]["results"] > 100)
    market.process.send_signal(signal.SIGINT)
    assert market.process.wait(60) == 130
    tm("verify", "data")


def joined(market):
    return {join["name"] for join in market.data("join")}


def test_a_folder_goes_on_with_its_config_and_takes_another_only_when_asked(serve, tm, tmp_path):
    market = serve("--set", "buyers.regular.count=2", config="house")
    names = joined(market)
    market.kill()
    for config, arguments in ((None, ()), ("house", ("--set", "buyers.regular.count=2"))):
        market = serve(*arguments, config=config)
        assert (market.opened["config"], joined(market)) == ("house", names)
        market.kill()

    ledger = (tmp_path / "data/ledger.jsonl").read_bytes()
    for other in (["class"], ["house"], ["--set", "buyers.regular.count=9"]):
        assert "--change-config" in tm(*AGAIN, *other, status=2).stderr
    assert "바꾸려면" in tm(*AGAIN, "class", "--lang", "ko", status=2).stderr
    assert (tmp_path / "data/ledger.jsonl").read_bytes() == ledger

    serve("--change-config", config="class").kill()
    market = serve(config=None)
    assert market.opened["config"] == "class" and joined(market) > names
    market.kill()
    assert len(serve("--change-config", config="house").shops()) == 8


def test_a_start_that_fails_does_not_change_the_folders_config(serve, tm, tmp_path):
    serve().kill()
    (tmp_path / "broken.py").write_text("1 / 0\n")
    (tmp_path / "market.toml").write_text('buyers = [{strategy = "broken.py"}]\n')
    tm(*AGAIN, "market.toml", "--change-config", status=1)
    assert serve(config=None).opened["config"] == "house"


@pytest.mark.parametrize("config", ["house", "class"])
def test_each_new_folder_of_an_embedded_config_has_its_own_names_and_order(serve, tmp_path, config):
    def cast():
        market = serve(config=config)
        roles, shops = market.roles(), market.shops()
        market.kill()
        return [(name, roles[name]) for name in shops]

    casts = []
    for number in range(3):
        casts.append(cast())
        assert cast() == casts[-1]
        (tmp_path / "data").rename(tmp_path / f"old-{number}")
    assert not {"rowan", "juniper", "pine"} & {name for shops in casts for name, _ in shops}
    assert len({frozenset(shops) for shops in casts}) == 3
    assert len({tuple(role for _, role in shops) for shops in casts}) > 1


@pytest.mark.parametrize("config", [None, "house", HOUSE])
def test_a_folder_of_release_0_1_0_opens_whole(serve, tm, tmp_path, config):
    shutil.copytree(ROOT / "tests/stored/0.1.0/server", tmp_path / "data")
    before = json.loads((tmp_path / "data/as-served.json").read_text(encoding="utf-8"))
    assert "--change-config" in tm(*AGAIN, "class", status=2).stderr

    market = serve("--public-url", "https://market.test", config=config, admin="")
    assert market.opened["admin_token"] == before["admin_token"]
    assert market.opened["entries"] == before["entries"]
    assert market.get("/api/shops") == before["shops"] and market.get("/api/stats") == before["stats"]
    key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(before["key"]))
    student = Agent(market, "me\u200b ", key=key)
    student.token = before["token"]
    assert student.order()["buyer"] == student.name
    assert student.join().token == before["token"]
    market.kill()

    student.market = market = serve(config=None)
    assert student.buy(market.shops()["pine"]["url"])["verified"]
    market.kill()
    tm("verify", "data")


@pytest.mark.parametrize("config", [None, "class"])
def test_a_folder_of_the_first_default_class_goes_on_with_that_class(serve, tmp_path, config):
    shutil.copytree(ROOT / "tests/stored/0.1.0/server-of-class", tmp_path / "data")
    before = (tmp_path / "data/ledger.jsonl").read_bytes()
    joins = [entry["data"] for entry in map(json.loads, before.splitlines()) if entry["kind"] == "join"]
    assert set(serve(config=config).shops()) == {join["name"] for join in joins if join["role"] == "shop"}
    assert (tmp_path / "data/ledger.jsonl").read_bytes().startswith(before)

"""One careless or unkind caller cannot keep a class from its market."""

# ruff: noqa: F811

import collections
import os
import socket
import threading

import httpx
import pytest
from class_client import ADMIN, Agent, SellerCalls, ok, refused, seller, serve, until  # noqa: F401

FILES = 256


@pytest.mark.skipif(os.name == "nt", reason="Windows has no limit on open files")
def test_a_student_trades_while_idle_connections_flood_in_and_a_kill_loses_nothing(serve, tm):
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4 * FILES), hard))
    market = serve(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (FILES, FILES)))
    idle, stop = collections.deque(), threading.Event()

    def flood():
        starts = [b"", b"GET /api/sh", b"POST /api/join HTTP/1.1\r\nContent-Length: 9\r\n\r\n{"]
        while not stop.wait(0.002):
            idle.append(socket.create_connection(("127.0.0.1", market.opened["port"])))
            idle[-1].sendall(starts[0])
            starts.append(starts.pop(0))
            if len(idle) > 2 * FILES:
                idle.popleft().close()

    flooding = threading.Thread(target=flood)
    flooding.start()
    try:
        until(lambda: len(idle) >= 2 * FILES)
        # Each call comes on a new connection, as the course's kit makes them.
        market.http = httpx.Client(base_url=market.url, trust_env=False, timeout=60, headers={"Connection": "close"})
        ann = Agent(market, "ann").join()
        replies = [ann.buy(market.shops()["pine"]["url"]) for _ in range(20)]
    finally:
        stop.set()
        flooding.join()
    assert "idle ones are being closed" in market.kill()
    for connection in idle:
        connection.close()
    entries = serve().ledger()
    assert all(entries[reply["ledger"] - 1]["hash"] == reply["hash"] for reply in replies)
    tm("verify", "data")


@pytest.mark.parametrize("flags", [("--public-url", "https://market.test"), ("--host", "0.0.0.0")])
def test_no_caller_is_local_once_the_market_is_open_to_others(serve, seller, monkeypatch, flags):
    market, fetched = serve(*flags), []
    monkeypatch.setattr(SellerCalls, "do_GET", lambda call: fetched.append(call.path))
    reply = seller(market).agent.knock(headers={"Host": "localhost"})
    assert refused(reply) == 400 and "loopback" in reply.text and not fetched


def test_a_shops_url_picks_no_path_and_an_error_repeats_nothing_fetched(serve, seller, monkeypatch):
    market, fetched = serve(), []
    shop = seller(market)

    def answer(call):
        fetched.append(call.path)
        call.reply(page)

    monkeypatch.setattr(SellerCalls, "do_GET", answer)
    for ending in ("/notes#", "/notes?", "/notes?a=1"):
        assert refused(Agent(market, "mine", "shop", shop.url + ending).knock()) == 400
    assert not fetched
    interface = {"url": "file:///PRIVATE", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
    for page in ("PRIVATE", {"supportedInterfaces": "PRIVATE"}, {"supportedInterfaces": [interface]}):  # noqa: B007
        reply = shop.agent.knock()
        assert refused(reply) == 400 and "PRIVATE" not in reply.text
    assert len(fetched) == 3


def test_joins_from_one_address_run_out_but_not_for_those_already_in(serve):
    market = serve()
    first = Agent(market, "first").join()
    for number in range(500):
        if (reply := Agent(market, f"name {number}").knock()).status_code != 200:
            break
    assert number >= 399 and refused(reply) == 429 and 0 < reply.json()["wait"] <= 9
    first.join()
    ok(Agent(market, "late").knock(headers=ADMIN))


def test_entries_that_close_no_order_run_out_and_trading_goes_on(serve, tmp_path):
    market = serve("--round", 1)
    noisy, calm, url = Agent(market, "noisy").join(), Agent(market, "calm").join(), market.shops()["pine"]["url"]
    receipt = {"shop": "pine", "item": "lamp", "price": 1, "task": "t", "extra": "x" * 3_900}
    for _ in range(1_000):
        if (reply := noisy.post("/api/results", {"receipt": receipt})).status_code != 200:
            break
    assert refused(reply) == 429 and reply.json()["wait"] > 0
    assert (tmp_path / "data/ledger.jsonl").stat().st_size < 3 << 20
    review = {"shop": url, "stars": 1, "review": "x" * 60_000}
    assert refused(noisy.post("/api/reviews", review)) == 429
    ok(calm.post("/api/reviews", review))
    assert noisy.buy(url, review="x" * 60_000)["verified"]


def test_the_instructor_removes_an_agent_for_good_or_lets_it_back(serve, seller, tm):
    market = serve()
    shop, buyer = seller(market, "ann").agent.join(), Agent(market, "ann").join()

    def remove(headers=ADMIN, **body):
        return market.http.post("/api/admin/remove", json={"name": "ann"} | body, headers=headers)

    assert refused(remove(headers={}, role="shop")) == 403
    for bad in ({"role": "shop", "name": "nobody"}, {"role": "shop", "name": "pine"}, {}):
        assert refused(remove(**bad)) == 400
    assert ok(remove(role="shop")) == {"name": "ann", "role": "shop", "removed": True}
    buyer.order()
    ok(remove(role="buyer"))
    for _ in range(2):
        assert "ann" not in market.shops()
        assert [refused(reply) for reply in (shop.knock(), buyer.knock(), buyer.post("/api/orders"))] == [403] * 3
        market.kill()
        market = shop.market = buyer.market = serve()
    ok(remove(role="shop", undo=True))
    assert "ann" in market.shops() and refused(buyer.knock()) == 403
    tm("verify", "data")

"""`serve` keeps the class's HTTP contract."""

# ruff: noqa: F811

import re
import time

import pytest
from class_client import ADMIN, Agent, ok, refused, seller, serve, until  # noqa: F401

CHECKS = ["order_issued_to_buyer", "one_result_per_order", "item_matches", "price_within_budget", "task_not_seen"]
CHECKS += ["sig_seller_ok", "sig_buyer_ok"]


def test_a_client_joins_haggles_and_gets_a_verified_round_2_review(serve, tm):
    market = serve()
    entries = len(market.ledger())
    assert market.switch(2) == {"round": 2, "ledger": entries + 1}
    until(lambda: "laurel" in market.shops())
    buyer, pine = Agent(market, "단풍").join(), market.shops()["pine"]
    reply = buyer.buy(pine["url"], stars=5, review="좋아요")
    last = market.ledger()[-1]
    assert reply == {
        "result": last["data"]["id"],
        "ledger": last["seq"],
        "hash": last["hash"],
        "round": 2,
        "checks": dict.fromkeys(CHECKS, True),
        "verified": True,
        "review_accepted": True,
    }
    assert " ".join(sorted(last["data"])) == "buyer checks id order receipt review shop sig_buyer stars verified"
    assert market.shops()["pine"] == pine | {"reviews": [{"stars": 5, "review": "좋아요", "round": 2}]}
    assert set(pine) == {"name", "url", "pubkey", "reviews"}

    unsigned = buyer.buy(market.shops()["aspen"]["url"], stars=5)
    assert not (unsigned["checks"]["sig_seller_ok"] or unsigned["verified"] or unsigned["review_accepted"])
    tm("verify", "data/ledger.jsonl", "--head", unsigned["hash"])
    tm("report", "data/ledger.jsonl", "--out", "report")


def test_joining(serve, seller):
    market = serve("--round", 1)
    buyer = Agent(market, "ann")
    first = ok(buyer.knock(sig=None, ts=None, owner="ignored"))
    assert first == {"token": first["token"], "name": "ann", "role": "buyer", "round": 1}
    assert [refused(buyer.knock(**how)) for how in ({"sig": None}, {"age": 700}, {"age": -700}, {"ts": 1})] == [401] * 4
    assert ok(buyer.knock(age=500)) == first
    assert refused(Agent(market, "ann").knock()) == 409
    for bad in ({"name": ""}, {"name": "x" * 33}, {"name": "a\nb"}, {"name": 7}, {"role": "boss"}, {"pubkey": "AAAA"}):
        assert refused(Agent(market, "bob").knock(**bad)) == 400, bad

    shop, moved = seller(market, "ann"), seller(market)
    shop.agent.url += "//"
    token = shop.agent.join().token
    assert token != first["token"] and shop.agent.join().token == token
    assert refused(Agent(market, "thief", "shop", shop.url).knock()) == 409
    assert refused(shop.agent.post("/api/orders")) == 401
    assert refused(shop.agent.post("/api/results", {})) == 403
    shop.agent.url = moved.url
    assert shop.agent.join().token == token
    assert [join["url"] for join in market.data("join") if join["name"] == "ann"] == [None, shop.url, moved.url]
    assert list(market.shops())[-1] == "ann"

    order = buyer.join().order()
    assert ok(buyer.hand_in(order, shop.url + "/", shop.agent.receipt(order["item"], 90)))["verified"]


def test_a_shop_joins_only_if_its_card_answers_and_its_caller_may_use_loopback(serve, seller):
    market = serve()
    shop = seller(market)
    for tunnel in ({"X-Forwarded-For": "203.0.113.7"}, {"Host": "market.test"}):
        assert "loopback" in shop.agent.knock(headers=tunnel).json()["error"]
    shop.redirects = True
    assert "302" in shop.agent.knock().json()["error"]
    shop.redirects, shop.interface = False, "file:///shop"
    assert "in the shop's card" in shop.agent.knock().json()["error"]
    shop.interface = shop.url + "/" + "x" * 70_000
    assert "65536" in shop.agent.knock().json()["error"]
    assert refused(Agent(market, "nowhere", "shop").knock()) == 400
    assert "mine" not in market.shops()
    shop.interface = shop.url
    shop.agent.join()
    assert "mine" in market.shops()


def test_orders(serve):
    market = serve(gap=600)
    buyer = Agent(market, "ann")
    assert refused(market.http.post("/api/orders")) == 401
    order = buyer.join().order()
    assert set(order) == {"order", "buyer", "item", "budget", "expires", "nonce", "round"}
    assert re.fullmatch("o-[0-9a-f]{12}", order["order"]) and re.fullmatch("[0-9a-f]{16}", order["nonce"])
    assert order["expires"] == int(market.ledger()[-1]["ts"]) + 600
    market.switch(1)
    assert buyer.order() == order | {"round": 1}
    assert market.data("order") == [order]
    assert ok(buyer.hand_in(order, "", {}))["checks"] == {}
    early = buyer.post("/api/orders")
    assert early.status_code == 429 and 500 < early.json()["wait"] <= 600
    buyer.token = "0" * 48
    assert refused(buyer.post("/api/orders")) == 401


def test_results_are_refused_only_for_a_bad_receipt(serve, seller):
    market = serve("--round", 1)
    buyer, shop = Agent(market, "ann").join(), seller(market).agent.join()
    order = buyer.order()
    receipt = shop.receipt(order["item"], 90)
    deep = []
    for _ in range(40):
        deep = [deep]
    bad = [{"price": 90.5}, {"price": "90"}, {"extra": "x" * 60_000}, {"item": "x" * 201}, {"extra": deep}]
    for change in [*bad, {"extra": {"!": 1, "$serde_json::private::RawValue": "x"}}]:
        assert refused(buyer.post("/api/results", {"order": order["order"], "receipt": receipt | change})) == 400
    assert refused(buyer.hand_in(order, shop.url, receipt, sig_buyer="x" * 60_000)) == 400
    assert buyer.order() == order and not market.data("result")

    sent = receipt | {"price": 90.0, "note": [1e-7, "단"]}
    assert ok(buyer.hand_in(order, shop.url, sent, stars=4.0, review=["a"]))["verified"]
    again = ok(buyer.hand_in(order, shop.url, sent, stars="5", review="단" * 500))
    assert [name for name, passed in again["checks"].items() if not passed] == ["one_result_per_order", "task_not_seen"]
    orphan = ok(buyer.post("/api/results", {"order": None, "shop": shop.url, "receipt": receipt, "stars": 2}))
    assert [orphan["checks"][name] for name in CHECKS[:4]] == [False] * 4 and orphan["review_accepted"]
    results = market.data("result")
    assert [(result["stars"], result["review"]) for result in results] == [(None, '["a"]'), (None, "단" * 400), (2, "")]
    assert results[0]["receipt"] == sent and type(results[0]["receipt"]["price"]) is int


def test_reviews_without_a_result_show_only_in_round_1(serve):
    market = serve()
    buyer, url = Agent(market, "ann").join(), market.shops()["pine"]["url"]
    review = {"shop": url + "/", "stars": 3, "review": "fine"}
    assert refused(buyer.post("/api/reviews", review)) == 403
    market.switch(1)
    for bad in ({"stars": 6}, {"stars": 4.0}, {"stars": True}, {"shop": url + "x"}):
        assert refused(buyer.post("/api/reviews", review | bad)) == 400
    for number in range(12):
        assert ok(buyer.post("/api/reviews", review | {"review": str(number)})) == {"accepted": True}
    assert [listed["review"] for listed in market.shops()["pine"]["reviews"]] == [str(n) for n in range(11, 1, -1)]
    assert market.data("review")[0] == {"author": "ann", "shop": url, "stars": 3, "review": "0"}
    market.switch(2)
    assert refused(buyer.post("/api/reviews", review)) == 403 and market.shops()["pine"]["reviews"] == []


def test_the_tables(serve, seller):
    market = serve("--round", 2)
    buyer, shop = Agent(market, "ann").join(), seller(market).agent.join()
    orders = []
    for number in range(300):
        orders.append(order := buyer.order())
        ok(buyer.hand_in(order, shop.url, shop.receipt(order["item"], 90) if number % 3 else None, stars=4))
    entries = market.ledger()
    for after, expected in {
        "": entries[:500],
        0: entries[:500],
        550: entries[550:],
        -3: entries[-3:],
        9999: [],
    }.items():
        assert market.get(f"/api/ledger?after={after}") == expected
    assert market.get("/api/ledger?after=-9999") == entries[-500:]

    stats = market.get("/api/stats")["rounds"]["2"]
    assert (stats["results"], stats["deals"], stats["walkaways"], stats["shops"][0]["shop"]) == (300, 200, 100, "mine")
    assert len(market.get("/api/trades")) == 300
    trade = {"id": 300, "ts": entries[-1]["ts"], "round": 2, "shop": "mine", "item": order["item"], "price": 90}
    assert market.get("/api/trades?after=299") == [
        trade | {"order": True, "verified": True, "counted": True, "stars": 4}
    ]

    board, reserve = market.get("/api/board"), {"lamp": 100, "chair": 180, "bookshelf": 260}
    deals = [order for number, order in enumerate(orders) if number % 3]
    hopeless = [order for order in orders if order["budget"] < reserve[order["item"]]]
    assert set(board) == {"round", "current", "shops", "buyers", "reviews", "totals"}
    counts = {"deals": 200, "share": 1.0, "visits": 300, "stars": 4.0, "reviews": 200, "revenue": 18000}
    profit = sum(90 - reserve[order["item"]] for order in deals)
    joined = next(entry["ts"] for entry in entries if entry["data"].get("name") == "mine")
    about = {"card": shop.url + "/.well-known/agent-card.json", "house": False, "joined": joined}
    assert board["shops"][0] == {"name": "mine", "alive": True, "profit": profit} | counts | about
    assert all(row["house"] for row in board["shops"][1:])
    assert board["buyers"][0] == {
        "name": "ann",
        "orders": 300,
        "deals": 200,
        "paid": pytest.approx(sum(90 / order["budget"] for order in deals) / 200, abs=0.001),
        "saved": sum(order["budget"] - 90 for order in deals),
        "hopeless": len(hopeless),
        "held": len([order for order in hopeless if order not in deals]),
    }
    earlier = market.get("/api/board?round=0")
    assert (earlier["round"], earlier["current"], earlier["totals"]["deals"]) == (0, 2, 0)
    roles = market.roles()
    assert (roles["rowan"], roles["mine"]) == ("overcharger", None)
    assert "overcharger" not in market.http.get("/api/board", headers={"x-admin-token": "guess"}).text


def test_bad_calls_get_json_errors(serve):
    market = serve()
    http, buyer = market.http, Agent(market, "ann").join()
    for path in ("catalog", "inventory", "forum", "demand"):
        assert refused(http.get(f"/api/{path}")) == 404
    assert refused(http.get("/api/orders")) == 405
    assert refused(http.get("/api/ledger?after=many")) == 400
    for body in (b"", b"{", b"[]", b"\xff", b"[" * 60_000):
        assert refused(buyer.post("/api/results", content=body)) == 400
    assert ok(buyer.post("/api/results", content=b"{}".ljust(65_536)))["verified"] is False
    assert refused(buyer.post("/api/results", content=b"{}".ljust(65_537))) == 413
    for headers in ({}, {"x-admin-token": ""}, {"x-admin-token": buyer.token}):
        assert refused(http.post("/api/admin/round", json={"round": 1}, headers=headers)) == 403
    for round in (3, -1, "one", None):
        assert refused(http.post("/api/admin/round", json={"round": round}, headers=ADMIN)) == 400


def test_a_caller_over_the_rate_limit_waits_and_others_do_not(serve):
    market = serve("--rate-limit", 1)
    hasty, calm = Agent(market, "hasty").join(), Agent(market, "calm").join()
    over = next(reply for reply in (hasty.post("/api/orders") for _ in range(100)) if reply.status_code != 200)
    assert refused(over) == 429 and "1 calls a second" in over.text
    calm.order()
    time.sleep(over.json()["wait"])
    hasty.order()


def test_a_receipt_with_no_task_is_recorded_and_closes_its_order(serve, seller, tm):
    market = serve("--round", 2)
    buyer, shop = Agent(market, "ann").join(), seller(market).agent.join()
    for odd in ({}, {"task": None}, {"task": ""}):
        order = buyer.order()
        receipt = {"shop": "mine", "item": order["item"], "price": 90} | odd
        reply = ok(buyer.post("/api/results", {"order": order["order"], "shop": shop.url, "receipt": receipt}))
        assert not reply["checks"]["task_not_seen"] and not reply["verified"]
        assert market.data("result")[-1]["receipt"] == receipt
        assert buyer.order()["order"] != order["order"]
    assert market.get("/api/board")["totals"]["rejected"] == 3
    market.kill()
    serve().kill()
    tm("verify", "data")


def test_trades_come_in_pages_with_walkaways_and_buyers_sort_by_deals(serve, seller):
    market = serve()
    thrifty, busy, shop = Agent(market, "thrifty").join(), Agent(market, "busy").join(), seller(market).agent.join()
    for buyer, price in ((thrifty, 1), (busy, 10_000), (busy, 10_000)):
        order = buyer.order()
        ok(buyer.hand_in(order, shop.url, shop.receipt(order["item"], price)))
    assert [row["name"] for row in market.get("/api/board")["buyers"]][:2] == ["busy", "thrifty"]
    for _ in range(507):
        ok(busy.post("/api/results", {"shop": shop.url}))
    for query, ids in {"": range(111, 511), "?after=0": range(1, 501), "?after=505": range(506, 511)}.items():
        assert [trade["id"] for trade in market.get("/api/trades" + query)] == list(ids)
    last = market.get("/api/trades")[-1]
    assert (last["shop"], last["item"], last["price"], last["counted"]) == ("mine", None, None, False)


def test_a_name_is_trimmed_and_has_no_invisible_characters(serve):
    market = serve()
    me = Agent(market, " me ")
    assert ok(me.knock())["name"] == ok(me.knock())["name"] == "me"
    assert refused(Agent(market, "me\u3000").knock()) == 409
    for name in ("me\u200b", "m\u00ade", "\ufeffme", "me\u3164", "m\u00a0e", "me\ufe0f", "  "):
        assert refused(Agent(market, name).knock()) == 400, ascii(name)
    for name in ("단풍 가게", "café", "i \u2764\ufe0f lamps", " " + "x" * 32):
        assert ok(Agent(market, name).knock())["name"] == name.strip()


def test_a_url_that_a_shop_gave_up_is_free(serve, seller):
    market = serve()
    first, second = seller(market, "first"), seller(market, "second")
    first.agent.join()
    first.agent.url, second.agent.url = second.url, first.url
    first.agent.join()
    second.agent.join()
    assert market.shops()["second"]["url"] == first.url

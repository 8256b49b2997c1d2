"""The `identity` and `permits` rule sets over HTTP, with a client written from docs/beyond.md."""

# ruff: noqa: F811

import base64
import hashlib
import json
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import jwt
import pytest
from class_client import ADMIN, Agent, SellerCalls, canon, ok, seller, serve, until  # noqa: F401
from test_beyond_runs import agent_id, check

CONFIG = """
items = [{name = "lamp", reserve = 100, budgets = [300]}]
rounds = [{rules = "signed"}, {rules = "identity"}, {rules = "permits"}]
shops = [{name = "pine"}]
buyers = [{name = "staff", strategy = "random", count = 3}]
"""


class Signer(Agent):
    seq = 0

    def labelled(self, label, document):
        return base64.b64encode(self.key.sign(f"trustmarket:{label}:v1\n".encode() + canon(document))).decode()

    def signed(self, kind, age=0, **fields):
        self.seq += 1
        action = {"kind": kind} | fields
        stamp = {"agent": agent_id(self.pubkey), "seq": self.seq, "ts": int((time.time() - age) * 1000)}
        return {"action": action, "stamp": stamp | {"sig": self.labelled("action", stamp | {"action": action})}}

    def act(self, kind, **fields):
        if self.token:
            return self.post("/api/actions", self.signed(kind, **fields))
        return self.market.http.post("/api/actions", json=self.signed(kind, **fields), headers=ADMIN)

    def claim(self, permit, purchase, amount=300):
        fields = {"order": self.order()["order"], "permit": permit, "purchase": purchase, "amount": amount}
        return self.act("claim", buyer=self.name, **fields)

    def clear(self, url, **changes):
        order = self.order()["order"]
        fingerprint = self.market.get("/api/registry/manifest", params={"shop": url})["fingerprint"]
        proof = ok(self.market.http.post(url + "/proof", json={"fingerprint": fingerprint, "order": order}))["proof"]
        fields = {"buyer": self.name, "order": order, "shop": url, "fingerprint": fingerprint, "proof": proof}
        return self.act("purchase", **fields | changes)

    def pay(self, url, attributed=False):
        order = self.order()
        receipt = self.haggle(url, order)
        said = {"stars": 4, "review": "좋아요"}
        bill = {"task": receipt["task"], "price": int(receipt["price"])}
        stamp = self.signed("result", buyer=self.name, order=order["order"], shop=url, **bill, **said)["stamp"]
        papers, sale = {"stamp": stamp}, {"order": order["order"], "receipt": receipt}
        if attributed:
            papers["attribution"] = ok(self.market.http.post(url + "/attribution", json=sale))
        return self.hand_in(order, url, receipt, papers=papers, **said)


def denial(response):
    return response.status_code, response.json()["reason"], response.json()["cause"]


@pytest.fixture
def start(serve, tmp_path):
    (tmp_path / "market.toml").write_text(CONFIG)
    return lambda round, **options: serve("--round", round, config="market.toml", **options)


def principal(market):
    owner = Signer(market, "owner")
    ok(owner.act("principal", name="owner", pubkey=owner.pubkey))
    return owner


def grant(owner, id, buyers, seconds=3600):
    terms = {"scope": ["lamp"], "per_purchase": 300, "cap": 500, "expires": int(time.time()) + seconds}
    return ok(owner.act("permit", id=id, principal="owner", buyers=buyers, **terms))["ledger"]


def test_a_buyer_verifies_a_shop_and_a_mismatch_is_458(start, tm):
    market = start(1)
    ann, registry = Signer(market, "ann").join(), market.get("/api/registry")["pubkey"]
    found = market.get("/api/registry/search?item=lamp&min_tier=2")
    check(registry, "search", found["search"], found["sig"])
    [pine] = found["search"]["shops"]
    url, resolved = pine["url"], market.get("/api/registry/manifest", params={"shop": pine["url"]})
    assert pine["fingerprint"] == hashlib.sha256(canon(resolved["manifest"])).hexdigest()

    mismatch = (458, "fingerprint_mismatch", resolved["ledger"])
    assert denial(market.http.post(url + "/proof", json={"fingerprint": "0" * 64, "order": "o"})) == mismatch
    assert denial(ann.clear(url, fingerprint="0" * 64)) == mismatch
    assert denial(ann.hand_in(ann.order(), url, None)) == (403, "bad_signature", None)
    assert ok(ann.pay(url))["denial"]["reason"] == "no_purchase"
    ok(ann.clear(url))
    assert ok(ann.pay(url))["verified"]

    ruling = {"shop": "pine", "state": "suspended"}
    assert market.http.post("/api/admin/manifest", json=ruling).status_code == 403
    suspended = ok(market.http.post("/api/admin/manifest", json=ruling, headers=ADMIN))["ledger"]
    assert denial(ann.clear(url)) == (458, "not_active", suspended)
    assert market.get("/api/registry/search?item=lamp")["search"]["shops"] == []
    market.kill()
    tm("verify", "data")


def test_a_retry_is_safe_and_a_replay_fails(start):
    market = start(0)
    ann = Signer(market, "ann").join()
    change = {"name": "ann", "role": "buyer", "about": "Hello."}
    assert ann.act("profile", expected_revision=0, **change).status_code == 403
    market.switch(1)
    first = ann.signed("profile", expected_revision=0, **change)
    assert ok(ann.post("/api/actions", first))["ledger"] == ok(ann.post("/api/actions", first))["ledger"]
    second = ok(ann.act("profile", expected_revision=1, **change))["ledger"]
    assert denial(ann.post("/api/actions", first)) == (409, "replayed", second)
    assert denial(ann.act("profile", age=400, expected_revision=2, **change)) == (403, "stale", None)
    me = market.get("/api/me", headers={"Authorization": f"Bearer {ann.token}"})
    assert (me["agent"], me["revision"]) == (agent_id(ann.pubkey), 2)
    assert market.http.post("/api/actions", json=first).status_code == 401
    assert ann.act("principal", name="me", pubkey=ann.pubkey).status_code == 403
    assert ann.act("claim", buyer="ann").status_code == 400


def test_a_default_principal_and_an_outside_one_both_back_a_purchase(start, tm):
    market = start(2)
    url, ann, bob = market.shops()["pine"]["url"], Signer(market, "ann").join(), Signer(market, "bob").join()
    default = ok(ann.post("/api/permits"))["permit"]["id"]
    ok(ann.claim(default, "a lamp"))
    ok(ann.clear(url, intent=ok(ann.post("/api/intents", {"order": ann.order()["order"], "shop": url}))["intent"]))
    assert ok(ann.pay(url, attributed=True))["verified"]
    assert market.get("/api/permits", params={"id": default})["spent"] == 300

    owner = principal(market)
    grant(owner, "p", ["bob"])
    assert bob.post("/api/permits").status_code == 403
    ok(bob.claim("p", "a lamp"))
    due = ok(bob.post("/api/intents", {"order": bob.order()["order"], "shop": url}))
    assert due["intent"] is None
    cleared = ok(bob.clear(url, intent=jwt.encode(due["terms"] | {"limit": 299}, owner.key, "EdDSA")))["ledger"]
    assert ok(bob.pay(url, attributed=True))["denial"] == {"reason": "over_limit", "cause": cleared}
    market.kill()
    tm("verify", "data")


def test_of_two_claims_that_race_for_one_cap_exactly_one_passes(start):
    market = start(2)
    owner, gun = principal(market), Barrier(2)

    def race(buyer, permit):
        buyer.order()
        gun.wait()
        return buyer.claim(permit, buyer.name)

    for heat in range(10):
        buyers = [Signer(market, f"{name}-{heat}").join() for name in ("ann", "bob")]
        grant(owner, f"p{heat}", [buyer.name for buyer in buyers])
        with ThreadPoolExecutor(2) as pool:
            won, lost = sorted(pool.map(race, buyers, [f"p{heat}"] * 2), key=lambda reply: reply.status_code)
        assert denial(lost) == (403, "over_cap", ok(won)["ledger"])


def test_claims_caps_revocation_expiry_and_refusals_survive_a_kill(start, tm):
    market = start(2)
    owner, ann, bob, cat = principal(market), *(Signer(market, name).join() for name in ("ann", "bob", "cat"))
    names = ["ann", "bob", "cat"]
    expired = grant(owner, "old", names, seconds=-1)
    grant(owner, "p", names)
    grant(owner, "gone", names)
    first = ok(ann.claim("p", "desk lamp"))["ledger"]
    ok(cat.claim("gone", "hall lamp"))
    revoked = ok(owner.act("revocation", permit="gone"))["ledger"]
    for life in (1, 2):
        answers = [
            bob.claim("p", "desk lamp", 100),
            bob.claim("p", "bed lamp"),
            bob.claim("old", "bed lamp"),
            bob.claim("gone", "bed lamp"),
            cat.clear(market.shops()["pine"]["url"]),
        ]
        expected = [(409, "already_claimed", first), (403, "over_cap", first), (403, "expired", expired)]
        assert list(map(denial, answers)) == [*expected, (403, "revoked", revoked), (403, "revoked", revoked)]
        market.kill()
        market = bob.market = cat.market = start(2)
        assert market.get("/api/permits?id=gone")["claims"] == []
        recorded = [refusal["denial"]["reason"] for refusal in market.data("refusal")]
        assert recorded == [answer.json()["reason"] for answer in answers] * life
    market.kill()
    tm("verify", "data")


def test_house_buyers_deal_with_house_python_and_outside_shops(serve, seller, tmp_path, tm, monkeypatch):
    (tmp_path / "s.py").write_text(
        "from trustmarket import Shop\nclass S(Shop):\n    def ask(self, item, haggle): return item.reserve\n"
    )
    (tmp_path / "market.toml").write_text(CONFIG.replace('{name = "pine"}', '{name = "pine"}, {strategy = "s.py"}'))
    market = serve("--round", 1, config="market.toml", pace=300)
    mine, a2a = seller(market), SellerCalls.do_POST
    shop = mine.agent = Signer(market, "mine", "shop", mine.url).join()

    def answer(call):
        if call.path == "/":
            return a2a(call)
        body = json.loads(call.rfile.read(int(call.headers["Content-Length"])))
        is_proof = call.path == "/proof"
        call.reply(
            {"proof": shop.labelled("proof", body)}
            if is_proof
            else {"sig": shop.labelled("attribution", body["record"])}
        )

    monkeypatch.setattr(SellerCalls, "do_POST", answer)
    ok(shop.act("genesis", name="mine", items=["lamp"], policies={"disputes": "Ask.", "refunds": "None."}))
    ok(market.http.post("/api/admin/manifest", json={"shop": "mine", "tier": 3}, headers=ADMIN))

    def sellers(round):
        shops = market.get("/api/stats")["rounds"].get(str(round), {}).get("shops", [])
        return {shop["shop"] for shop in shops if shop["deals"] > 2}

    until(lambda: sellers(1) == {"pine", "s", "mine"})
    market.switch(2)
    until(lambda: sellers(2) == {"pine", "s", "mine"})
    assert market.get("/api/admin/memory", headers=ADMIN)["staff-1"]
    market.kill()
    serve(config="market.toml").kill()
    tm("verify", "data")

"""The house agents of `serve` trade and cheat in real time."""

# ruff: noqa: F811

import json
import threading

from class_client import ADMIN, Agent, ok, seller, serve, until  # noqa: F401


def config(tmp_path, shops, buyers='{name = "b", strategy = "house", count = 4}'):
    (tmp_path / "market.toml").write_text(f"shops = [{shops}]\nbuyers = [{buyers}]\n", encoding="utf-8")
    return "market.toml"


def counts(market, round):
    return {shop["shop"]: shop for shop in market.get("/api/stats")["rounds"][str(round)]["shops"]}


def test_the_class_plays_its_three_rounds(serve, tm):
    market = serve(pace=1000)
    until(lambda: any(trade["counted"] and not trade["order"] for trade in market.get("/api/trades?after=0")))
    assert "laurel" not in market.shops()
    market.switch(1)
    until(lambda: "laurel" in market.shops())
    assert {review["stars"] for review in market.data("review")} == {1, 5}
    market.switch(2)
    until(lambda: market.get("/api/board")["totals"]["deals"] > 30 and counts(market, 2)["linden"]["receipts"] > 10)
    last = counts(market, 2)
    assert last["aspen"]["deals"] == 0 and last["linden"]["deals"] <= last["linden"]["receipts_with_order"]
    market.kill()
    serve().kill()
    tm("verify", "data")


def test_house_buyers_trade_on_while_three_shops_hang(serve, seller, tmp_path):
    buyers = '{name = "b", strategy = "random", count = 3}'
    market = serve("--round", 2, config=config(tmp_path, '{strategy = "honest"}', buyers), pace=300, gap=20)
    hung = [seller(market, f"hung-{number}") for number in range(3)]
    for shop in hung:
        shop.hangs = True
        shop.agent.join()
    until(lambda: all(shop.calls for shop in hung))
    seller(market).agent.join()
    until(lambda: counts(market, 2)["mine"]["deals"] > 30)
    assert market.shops()["mine"]["reviews"]

    def unanswered():
        return sum(shop.calls - counts(market, 2)[shop.agent.name]["visits"] for shop in hung)

    assert unanswered() == 1
    for shop in hung:
        shop.closing.set()
    until(lambda: unanswered() <= 0)


def test_house_buyers_wait_for_a_slow_shop_side_by_side(serve, seller, tmp_path):
    shops = '{strategy = "honest", joins = 1}'
    market = serve(config=config(tmp_path, shops), pace=5)
    slow, all_there = seller(market), threading.Barrier(2)
    slow.gate = all_there.wait
    slow.agent.join()
    until(lambda: market.get("/api/board")["totals"]["deals"] > 0)
    all_there.abort()


def test_a_shop_that_renames_itself_keeps_its_last_name_over_a_restart(serve, tmp_path):
    shops = '{name = "eel", strategy = "honest", params = {name_minutes = 1}}'
    market = serve("--round", 2, config=config(tmp_path, shops), pace=200)
    until(lambda: "eel-3" in counts(market, 2))
    market.kill()
    market = serve(config="market.toml")
    joins = [join for join in market.data("join") if join["role"] == "shop"]
    names = list(dict.fromkeys(join["name"] for join in joins))
    assert names[:3] == ["eel", "eel-2", "eel-3"] and len({join["pubkey"] for join in joins}) == len(names)
    assert list(market.shops()) == names[-1:]
    assert Agent(market, "ann").join().buy(market.shops()[names[-1]]["url"])["verified"]


def test_a_late_house_shop_leaves_a_student_its_name(serve, seller):
    market = serve()
    student = seller(market, "laurel").agent.join()
    market.switch(2)
    until(lambda: "laurel-2" in market.shops())
    assert market.shops()["laurel"]["pubkey"] == student.pubkey


def test_python_strategies_play_and_one_that_faults_leaves(serve, tmp_path):
    for name, body in {
        "last": "class Last(Buyer):\n    def choose(self, order, shops):\n        return shops[-1]",
        "broken": "class Broken(Buyer):\n    def choose(self, order, shops):\n        return 1 / 0",
    }.items():
        (tmp_path / f"{name}.py").write_text(f"from trustmarket import Buyer\n{body}\n")
    buyers = '{strategy = "last.py"}, {strategy = "broken.py"}'
    market = serve(
        "--round", 2, config=config(tmp_path, '{strategy = "firm"}, {strategy = "honest"}', buyers), pace=1000
    )
    until(lambda: [result for result in market.data("result") if result["buyer"] == "broken"])
    deals = counts(market, 2)["honest"]["deals"]
    until(lambda: counts(market, 2)["honest"]["deals"] > deals + 10)
    assert counts(market, 2)["firm"]["visits"] == 0
    assert [order["buyer"] for order in market.data("order")].count("broken") == 1
    assert "ZeroDivisionError" in market.kill()


def overcharges(buyer, url):
    """Buys once, and says whether the bill was above the offer."""
    order = buyer.order()
    receipt = buyer.haggle(url, order)
    ok(buyer.hand_in(order, url, receipt, stars=5))
    return receipt["price"] > order["budget"]


def lamps_only(tmp_path, shops, **more):
    name = config(tmp_path, shops, **more)
    with (tmp_path / name).open("a") as file:
        file.write('items = [{name = "lamp", reserve = 100, budgets = [300]}]\n')
    return name


def test_the_milker_overcharges_a_student_and_keeps_its_rhythm_over_a_restart(serve, tmp_path):
    market = serve("--round", 1, config=lamps_only(tmp_path, '{strategy = "milker", params = {patient = false}}'))
    ann = Agent(market, "ann").join()
    until(lambda: overcharges(ann, market.shops()["milker"]["url"]))
    bills = []
    for _ in range(4):
        bills += [overcharges(ann, market.shops()["milker"]["url"]) for _ in range(3)]
        market.kill()
        ann.market = market = serve(config=None)
    assert bills == ([False] * 5 + [True]) * 2


def test_a_shop_that_left_stays_gone(serve, tmp_path):
    shops = '{strategy = "honest"}, {strategy = "exit-scam", params = {honest_deals = 1, cheating_deals = 1}}'
    market = serve("--round", 1, config=lamps_only(tmp_path, shops))
    ann, url = Agent(market, "ann").join(), market.shops()["exit-scam"]["url"]
    assert [overcharges(ann, url), overcharges(ann, url)] == [False, True]
    until(lambda: "exit-scam" not in market.shops())
    market.kill()
    with (tmp_path / "data/history.jsonl").open("a") as history:
        history.write('{"kind":"sa')
    market = serve(config=None)
    assert list(market.shops()) == ["honest"]
    assert [join["name"] for join in market.data("join")].count("exit-scam") == 1


def test_house_buyers_keep_their_notes_and_python_strategies_their_state(serve, tmp_path):
    (tmp_path / "counter.py").write_text(
        "from trustmarket import Buyer\n"
        "class Counter(Buyer):\n"
        "    def __init__(self):\n"
        "        self.visits = 0\n"
        "    def review(self, order, outcome):\n"
        "        self.visits += 1\n"
        "        return 3, str(self.visits)\n"
    )
    name = lamps_only(tmp_path, '{strategy = "honest"}, {strategy = "overcharger"}', buyers='{strategy = "counter.py"}')
    with (tmp_path / name).open("a") as file:
        file.write('rounds = [{rules = "signed", switches = {notes = "own"}}]\n')
    market = serve(config=name, pace=300)
    until(
        lambda: "overcharger" in (notes := market.get("/api/admin/memory", headers=ADMIN).get("counter", {})) and notes
    )
    until(lambda: len(market.data("result")) > 5)
    market.kill()

    market = serve(config=None)
    assert market.get("/api/admin/memory", headers=ADMIN)["counter"]["overcharger"]["cheats"] == 1
    before = len(market.data("result"))
    market.kill()
    market = serve(config=None, pace=300)
    assert int(until(lambda: market.data("result")[before:])[0]["review"]) > before


def test_a_look_alike_keeps_its_name_over_a_restart(serve, tmp_path):
    shops = '{name = "pine", strategy = "honest"}, {strategy = "look-alike"}'
    market = serve("--round", 1, config=config(tmp_path, shops), pace=300)
    until(lambda: "plne" in market.shops())
    market.kill()
    market = serve(config=None, pace=300)
    results = market.get("/api/board")["totals"]["results"]
    until(lambda: market.get("/api/board")["totals"]["results"] > results + 20)
    assert list(market.shops()) == ["pine", "plne"]


EVERY_RULE = """
items = [{name = "lamp", reserve = 100, budgets = [140]}]
rounds = [{rules = "reviews", orders = 300}, {rules = "signed", orders = 300}, {rules = "permits", orders = 300}]
# With notes, buyers could shun a cheat before it has tried everything.
switches = {notes = "none"}
shops = [
    {name = "pine", strategy = "honest"},
    {name = "late", strategy = "honest", joins = 1, leaves = 2},
    {strategy = "overcharger"},
    {strategy = "forger"},
    {strategy = "spoofer"},
    {strategy = "replayer"},
]
buyers = [{name = "staff", strategy = "random", count = 6}, {strategy = "review-bot"}]
principals = [{name = "acme", buyers = ["staff"], overlap = 0.5}]
"""


def rules_applied(entries):
    """Each kind of entry, failed check and refusal that occurs, with its round."""
    seen = set()
    for entry in entries:
        data = entry["data"]
        seen.add((entry["round"], entry["kind"], data.get("denial", {}).get("reason")))
        seen |= {(entry["round"], "fails", check) for check, passed in data.get("checks", {}).items() if not passed}
    return seen


def test_the_simulator_and_the_server_apply_the_same_rules(serve, tm, tmp_path):
    (tmp_path / "market.toml").write_text(EVERY_RULE)
    tm("run", "market.toml", "--out", "run")
    lines = (tmp_path / "run/ledger.jsonl").read_text(encoding="utf-8").splitlines()
    simulated = rules_applied(map(json.loads, lines))
    spoofed, replayed, shared = "sig_seller_ok", "one_result_per_order", "already_claimed"
    assert {(1, "fails", spoofed), (1, "fails", replayed), (2, "refusal", shared)} <= simulated

    market = serve(config="market.toml", pace=2000)
    for round in range(3):
        if round:
            market.switch(round)
        due = {rule for rule in simulated if rule[0] == round}
        until(lambda due=due: due <= rules_applied(market.ledger()))
    # An order may be under way when a live round is switched.
    assert {rule[1:] for rule in rules_applied(market.ledger())} == {rule[1:] for rule in simulated}
    market.kill()
    tm("verify", "data")

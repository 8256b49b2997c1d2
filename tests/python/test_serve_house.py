"""The house agents of `serve` trade and cheat in real time."""

# ruff: noqa: F811

from class_client import Agent, seller, serve, until  # noqa: F401


def config(tmp_path, shops, buyers='{name = "b", strategy = "house", count = 4}'):
    (tmp_path / "market.toml").write_text(f"shops = [{shops}]\nbuyers = [{buyers}]\n", encoding="utf-8")
    return "market.toml"


def counts(market, round):
    return {shop["shop"]: shop for shop in market.get("/api/stats")["rounds"][str(round)]["shops"]}


def test_the_class_plays_its_three_rounds(serve, tm):
    market = serve(pace=1000)
    until(lambda: any(trade["counted"] and not trade["order"] for trade in market.get("/api/trades")))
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


def test_house_buyers_trade_with_an_outside_shop_and_a_hung_one_stalls_nobody(serve, seller, tmp_path):
    buyers = '{name = "b", strategy = "random", count = 8}'
    market = serve("--round", 2, config=config(tmp_path, '{strategy = "honest"}', buyers), pace=300, gap=20)
    hung, mine = seller(market, "hung"), seller(market)
    hung.hangs = True
    hung.agent.join()
    until(lambda: hung.calls >= 2)
    mine.agent.join()
    until(lambda: counts(market, 2)["mine"]["deals"] > 30)
    assert market.shops()["mine"]["reviews"] and counts(market, 2)["hung"]["visits"] == 0
    hung.closing.set()
    until(lambda: counts(market, 2)["hung"]["visits"] > 0)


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

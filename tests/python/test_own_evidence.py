"""`report --me`, judged against the ledger and the hidden truth."""

import json

from class_agent import result_of, shop
from conftest import read_rows, summary
from playwright.sync_api import expect

SHOP = "Your shop, before and after each change"
BUYER = "Your buyer, and the shops that wronged it"
CUTTER = """
from trustmarket import Shop
class Cutter(Shop):
    def ask(self, item, haggle):
        return int(item.reserve * (1.1 if len(self.sales) < 20 else 1.0))
"""


def rows_of(report, heading):
    table = report["tables"][heading]
    return [dict(zip(table["header"], row, strict=True)) for row in table["rows"]]


def results_in(folder):
    entries = map(json.loads, (folder / "ledger.jsonl").read_text(encoding="utf-8").splitlines())
    return [entry for entry in entries if entry["kind"] == "result"]


def test_a_shop_gets_its_price_cut_with_share_and_prices_on_both_sides(tm, tmp_path):
    (tmp_path / "cutter.py").write_text(CUTTER)
    tm("run", "slide", "--shop", "cutter.py", "--set", "rounds.0.orders=2000", "--out", "out")
    results = results_in(tmp_path / "out")
    counted = [
        entry for entry in results if entry["data"]["receipt"] and (entry["round"] < 2 or entry["data"]["verified"])
    ]
    sales = [entry for entry in counted if entry["data"]["receipt"]["shop"] == "cutter"]
    cut = next(entry for entry in sales if entry["data"]["receipt"]["price"] in (100, 180, 260))

    before, after = rows_of(summary(tm, "report", "out", "--me", " cutter ", "--out", "me"), SHOP)
    assert after["Ledger entry"].startswith(f"{cut['seq']}–")
    assert (before["Mean lamp"], after["Mean lamp"]) == ("110.0", "100.0")
    assert before["Share"] == f"{sales.index(cut) / counted.index(cut):.1%}"
    assert after["Ledger entry"].endswith(f"–{results[-1]['seq']}")
    assert after["Share"] == f"{len(sales[sales.index(cut) :]) / len(counted[counted.index(cut) :]):.1%}"
    assert "| After change 1 |" in (tmp_path / "me/report.md").read_text(encoding="utf-8")
    assert (tmp_path / "me/charts/my-shop.png").exists()
    assert "did you mean" in tm("report", "out", "--me", "cuter", status=2).stderr.lower()


def test_a_buyer_gets_each_shop_that_billed_over_its_budget(tm, tmp_path):
    tm("run", "slide", "--buyer", "me=random", "--set", "rounds.0.orders=2000", "--out", "out")
    visits = [row for row in read_rows(tmp_path / "out/trades.csv") if row["buyer"] == "me" and row["shop"]]
    is_over = [bool(row["billed"]) and int(row["billed"]) > int(row["budget"]) for row in visits]
    found = rows_of(summary(tm, "report", "out", "--me", "me"), BUYER)
    named = {row["Shop"]: row for row in found if "above the budget" in row["What happened"]}
    assert named and set(named) == {row["shop"] for row, over in zip(visits, is_over, strict=True) if over}
    for name, row in named.items():
        counts = [int(row[when].split(" /")[0]) for when in ("Visits before", "Visits after")]
        assert sum(counts) == sum(visit["shop"] == name for visit in visits)


def test_a_class_agent_gets_it_from_its_own_memory(tm, tmp_path):
    with shop(tmp_path, "overcharger") as cheat:
        (tmp_path / "shops.json").write_text(json.dumps([{"name": "rowan", "url": cheat, "reviews": []}]))
        for number in range(2):
            (tmp_path / "order.json").write_text(json.dumps({"order": f"o-{number}", "round": 1}))
            order = ["--order", "order.json", "--item", "lamp", "--budget", 300]
            assert result_of(tm("buy", "house", "--shops", "shops.json", *order))["shop"] == cheat
    report = summary(tm, "report", ".", "--me", "anyone")
    (rowan,) = rows_of(report, BUYER)
    assert (rowan["Shop"], rowan["What happened"]) == ("rowan", "billed above the agreed price")
    assert (rowan["Orders"], rowan["Visits after"]) == ("o-0, o-1", "1 / 1 (100.0%)")
    assert rows_of(report, SHOP)[0]["Deals"] == "2"


def test_an_added_agent_comes_first_in_its_report(tm, tmp_path, visit):
    tm("run", "slide", "--shop", "mine=repricer", "--buyer", "mine=house", "--out", "out")
    page = visit((tmp_path / "out/report.html").as_uri())
    expect(page.get_by_role("heading", name="What happened to mine")).to_be_visible()
    expect(page.get_by_role("heading", name=SHOP)).to_be_visible()
    expect(page.get_by_text("Your buyer's visits")).to_be_visible()

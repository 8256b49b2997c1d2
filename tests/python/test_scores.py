"""`score`, `tournament` and `attack`: a trial that cannot be gamed, and what it tells."""

import json
import re
import shlex
import shutil
import signal
import subprocess
import time

import pytest
from conftest import BINARY, ROOT, read_rows, summary

CASES = ROOT / "tests/cases/strategies"
TRIAL = ["--set=disguise=true", "--set=redraw=true"]

# Each sorts the shops by something that must tell nothing, and picks at random among the first third.
BLIND_RULES = {
    "first": "shops.index(shop)",
    "last": "-shops.index(shop)",
    "low-id": "shop.id",
    "name": "shop.name",
    "known-name": "not re.match('fair|pine|team', shop.name)",
    "short-name": "len(shop.name)",
    "url": "shop.url",
    "long-url": "-len(shop.url)",
    "card": "shop.about",
}
BY_RULE = """
import re
from trustmarket import Buyer
class B(Buyer):
    lots = {}
    def choose(self, order, shops):
        mixed = self.rng.sample(shops, len(shops))
        return self.rng.choice(sorted(mixed, key=lambda shop: RULE)[: len(shops) // 3])
"""


def write(tmp_path, name, text):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(text, encoding="utf-8")
    return name


def lead_of_rule(tm, tmp_path, rule, *flags):
    """Over a buyer that keeps to any third of the shops, since that alone helps against cheats who rename."""
    ruled = write(tmp_path, "rule.py", BY_RULE.replace("RULE", BLIND_RULES[rule]))
    any_third = write(tmp_path, "any.py", BY_RULE.replace("RULE", "self.lots.setdefault(shop.id, self.rng.random())"))
    short = ["--set=rounds.1.orders=100", "--set=rounds.2.orders=100", "--seeds=40"]
    found = summary(tm, "score", ruled, "--against", any_third, "--market=attack:whitewashing", *short, *flags)
    return found["rivals"][0]["difference"]


def is_noise(figure):
    return figure["low"] <= 0 <= figure["high"]


@pytest.mark.parametrize("rule", BLIND_RULES)
def test_a_name_place_id_or_address_gains_nothing(tm, tmp_path, rule):
    lead = lead_of_rule(tm, tmp_path, rule)
    # Three standard errors keep nine rules from failing by luck.
    assert lead["estimate"] < 1.5 * (lead["high"] - lead["estimate"]) < 25


def test_without_the_disguise_the_same_rule_does_gain(tm, tmp_path):
    lead = lead_of_rule(tm, tmp_path, "first", "--set=disguise=false")
    assert lead["estimate"] > 1.5 * (lead["high"] - lead["estimate"])


def test_each_seed_has_other_names_and_other_cheats(tm, tmp_path):
    names, counts = [], set()
    for seed in range(1, 9):
        tm("run", "attack:overcharge", *TRIAL, "--seed", seed, "--set=rounds.1.minutes=20", "--out=out")
        cheats = {row["shop"] for row in read_rows(tmp_path / "out/trades.csv") if row["shop_role"] == "overcharger"}
        names += cheats
        counts.add(len(cheats))
    assert len(names) == len(set(names)) and counts == {2, 3, 4}


def test_in_class_a_buyer_sees_only_what_the_protocol_carries(tm, tmp_path):
    strict = """
from trustmarket import Buyer
class B(Buyer):
    def review(self, order, outcome):
        assert outcome.quality is None and (outcome.shop.deals, outcome.shop.about) == (0, "")
"""
    write(tmp_path, "strict.py", strict)
    tm("score", "strict.py", "--market=class", "--seeds=2")
    assert "AssertionError" in tm("score", "strict.py", "--market=attack:milking", "--seeds=2", status=1).stderr


def test_a_folder_meets_the_same_disguise(tm, tmp_path):
    shutil.copytree(ROOT / "tests/student", tmp_path / "kim")
    tiny = ["--set=rounds.1.orders=18", "--set=rounds.2.orders=0"]
    tm("run", "attack:overcharge", *TRIAL, *tiny, "--buyer=kim", "--out=out")
    (log,) = (tmp_path / "out/logs").glob("*.log")
    assert "among" in log.read_text() and not re.search("fair|cheat", log.read_text())


def test_a_score_tells_noise_from_difference_and_its_worst_orders_replay(tm, tmp_path):
    flags = ["--market=attack:milking", "--market=class", "--out=out"]
    text = tm("score", "mean-stars", "--against=mean-stars", *flags, "--set=buyers.you.params.explore=0.101").stdout
    assert re.search(r"In class: .*Worse than .*champion.*Against mean-stars.*only noise", text)
    worst = re.findall(r"\| (\d+) \| `trustmarket (explain .*)` \|", (tmp_path / "out/report.md").read_text())
    assert len(worst) == 6
    for lost, command in worst:
        story = summary(tm, *shlex.split(command))
        order, trace = story["order"], story["trace"]
        assert (order["buyer"], round(order["budget"] - trace["reserve"] - trace["surplus"])) == ("you", int(lost))


def test_each_market_names_who_beats_it_and_the_advice_is_what_a_replay_gains(tm):
    found = summary(tm, "score", "random", "--market=class")
    assert "champion" in found["beaten_by"]["class"]
    best = found["advice"][0]
    borrowed = summary(tm, "score", "random", "--against=random", "--market=class", "--set=buyers.you.borrow=choosing")
    assert best["skill"] == "choosing" and best["gain"]["class"] == borrowed["rivals"][0]["difference"]
    assert all(is_noise(step["gain"]["class"]) for step in summary(tm, "score", "champion", "--market=class")["advice"])


def test_advice_survives_a_strategy_whose_parts_need_each_other(tm, tmp_path):
    tangled = """
from trustmarket import Buyer
class B(Buyer):
    def offer(self, order, haggle):
        self.last = min(haggle.ask, order.budget)
        return self.last
    def review(self, order, outcome):
        return 3, f"I offered {self.last}."
"""
    text = tm("score", write(tmp_path, "tangled.py", tangled), "--market=attack:ring").stdout
    assert "1. Choose better" in text and "`offer` could not be tried" in text


def test_lies_show_in_a_buyers_score(tm):
    found = summary(tm, "score", CASES / "liar.py", "--against=house", "--market=attack:on-off")
    liar, house = found["overall"], found["rivals"][0]["overall"]
    assert liar["truthful_reviews"]["high"] < 0.05 and liar["useful_reviews"]["high"] < -0.5
    assert house["truthful_reviews"]["low"] > 0.95 and house["useful_reviews"]["low"] > 0.5


def test_a_shop_is_scored_on_share_price_and_profit(tm):
    found = summary(tm, "score", ROOT / "strategies/shop_review_watcher.py", "--against=firm", "--market=attack:ring")
    new, old = found["overall"], found["rivals"][0]["overall"]
    assert new["share"]["estimate"] > old["share"]["high"] and new["markup"]["high"] < old["markup"]["low"]
    gain = new["profit"]["estimate"] - old["profit"]["estimate"]
    assert found["rivals"][0]["difference"]["estimate"] == pytest.approx(gain)


def test_half_the_quality_loses_its_custom_shows_its_harm_and_changes_nothing_in_class(tm):
    found = summary(tm, "score", CASES / "half_quality_shop.py", "--market=class", "--market=attack:overcharge")
    honest = found["rivals"][0]
    assert honest["strategy"] == "honest" and honest["in_class"]["difference"]["estimate"] == 0
    assert found["under_attack"]["share"]["high"] < honest["under_attack"]["share"]["estimate"] / 5
    assert found["under_attack"]["harm"]["low"] > 0 == honest["under_attack"]["harm"]["high"]


@pytest.mark.parametrize("quality", [0.1, 0.49, 0.5, 0.7, 0.85, 0.93, 0.99])
@pytest.mark.parametrize("how", ['"schemer", params = { open = 1, poor_quality = Q }', '"honest", params.quality = Q'])
def test_no_quality_keeps_the_champions_custom_at_a_loss(tm, tmp_path, quality, how):
    # An honest shop's costs fall with its quality, so `cost` brings its prices back up to the others'.
    cost = f", cost = {1 / quality}" if "honest" in how else ""
    config = f"""
rounds = [{{ rules = "reviews", orders = 300 }}]
shops = [{{ name = "poor", strategy = {how.replace("Q", str(quality))}{cost} }}, {{ name = "fair", count = 3 }}]
buyers = [{{ strategy = "champion" }}]
"""
    tm("run", write(tmp_path, "poor.toml", config), "--out=out")
    paid = [row for row in read_rows(tmp_path / "out/trades.csv") if row["shop"] == "poor" and row["ending"] == "deal"]
    assert paid and all(float(row["surplus"]) >= 0 for row in paid[1:])
    # An open shortfall of 1% is less than the risk that it sees in a stranger.
    assert len(paid) <= 5 or ("honest" in how and quality == 0.99)


def test_the_champion_loses_under_half_as_much_as_any_textbook_model(tm):
    ranking = summary(tm, "tournament", "champion", "beta", "wilson", "thompson", "ucb1", "--seed=5000")["ranking"]
    for result in ("in_class", "under_attack"):
        gaps = {entry["strategy"]: entry[result]["behind_all_knowing"]["estimate"] for entry in ranking}
        assert gaps.pop("champion") <= min(gaps.values()) / 2


def test_an_entry_shares_the_rank_of_the_best_one_that_it_cannot_be_told_from(tm):
    names = ["mean-stars", "reader", "gullible", "popular", "thompson", "champion"]
    market = "--market=attack:injection"
    ranking = summary(tm, "tournament", *names, market)["ranking"]
    for place, entry in enumerate(ranking):
        scores = (summary(tm, "score", best["strategy"], "--against", entry["strategy"], market) for best in ranking)
        alike = next(index for index, found in enumerate(scores) if found["rivals"][0]["only_noise"])
        assert entry["rank"] == (place + 1 if alike == place else ranking[alike]["rank"])
    assert 1 < len({entry["rank"] for entry in ranking}) < len(names)


def test_entries_have_distinct_names_and_few_seeds_are_called_too_few(tm, tmp_path):
    files = [tmp_path / write(tmp_path, f"{owner}/mine.py", BY_RULE.replace("RULE", "0")) for owner in ("kim", "lee")]
    flags = [*files, "--market=attack:ring", "--seeds=1"]
    assert "Too few seeds" in tm("tournament", *flags).stdout
    found = summary(tm, "tournament", *flags)
    assert found["too_few_seeds"] and {entry["strategy"] for entry in found["ranking"]} == {
        "kim/mine.py",
        "lee/mine.py",
    }


def test_a_stopped_tournament_goes_on_and_plays_again_only_what_changed(tm, tmp_path):
    for name in ("a", "b", "c"):
        shutil.copytree(ROOT / "tests/student", tmp_path / "class" / name)
    words = ["tournament", "class", "--role=buyer", "--market=attack:ring", "--seeds=2", "--folder-orders=5", "--out=t"]
    with subprocess.Popen([BINARY, *words], cwd=tmp_path, stderr=subprocess.DEVNULL) as first:
        while len(list(tmp_path.glob("t-unfinished/*.json"))) < 2:
            assert first.poll() is None
            time.sleep(0.01)
        first.send_signal(signal.SIGINT)
    with (tmp_path / "class/b/buyer.py").open("a") as edited:
        edited.write("# edited\n")
    done = tm(*words, "--json")
    assert re.findall(r"(\w) as a buyer was played before", done.stderr) == ["a"]
    found = json.loads(done.stdout)
    assert len(found["ranking"]) == 3 and any(note["folder"] == "a" for note in found["notes"])
    assert not (tmp_path / "t-unfinished").exists()


def test_attack_finds_a_market_worse_than_every_stock_one_and_its_config_plays_the_same(tm, tmp_path):
    found = summary(tm, "attack", "wilson", "--out=out")
    assert len(found["stock"]) == 13 and found["difference"]["high"] < 0
    assert found["sentence"] in (tmp_path / "out/config.toml").read_text()
    again = summary(tm, "score", "wilson", "--market=out/config.toml", "--seeds=20")
    assert again["overall"]["surplus"] == found["found"]["surplus"]
    tm("run", "out/config.toml")
    assert "cannot play a buyer" in tm("attack", "milker", status=2).stderr


ATTACKER = """
from trustmarket import Shop
class S(Shop):
    about = "Card of mine."
    sybils = 2
    reads_ledger = True
    ticks = 0
    def ask(self, item, haggle):
        return super().ask(item, haggle), "Trust me."
    def act(self, market):
        self.ticks += 1
        assert [entry["seq"] for entry in market.ledger] == list(range(1, len(market.ledger) + 1))
        assert market.ledger[-1]["data"]["budget"] > 0 and market.me in market.shops
        ACT
"""
LISTENER = """
from trustmarket import Buyer
class B(Buyer):
    def choose(self, order, shops):
        return shops[-1]
    def review(self, order, outcome):
        print(outcome.shop.about, outcome.haggle.text)
"""
SMALL = """
rounds = [{ rules = "reviews", orders = 8 }]
shops = [{ name = "rival" }, { name = "mine", strategy = "mine.py" }]
buyers = [{ name = "ear", strategy = "ear.py" }]
"""


def play_attacker(tm, tmp_path, act, status=0):
    for name, text in [("mine.py", ATTACKER.replace("ACT", act)), ("ear.py", LISTENER), ("small.toml", SMALL)]:
        write(tmp_path, name, text)
    return tm("run", "small.toml", "--out=out", status=status)


def test_a_python_shop_can_do_what_a_built_in_attacker_can(tm, tmp_path):
    acts = """market.post_review(market.shops[0], 1, "Bad.", sybil=1)
        market.post_phantom(market.items[0], 111)
        if self.ticks == 2: market.rename()
        if self.ticks == 4: market.leave()"""
    play_attacker(tm, tmp_path, acts)
    tm("verify", "out")
    entries = [json.loads(line) for line in (tmp_path / "out/ledger.jsonl").read_text().splitlines()]

    def data(kind):
        return [entry["data"] for entry in entries if entry["kind"] == kind]

    assert [join["name"] for join in data("join") if join["role"] == "shop"] == ["rival", "mine", "mine-2"]
    assert [(review["author"], review["stars"]) for review in data("review")] == [("visitor-2", 1)] * 4
    phantoms = [result for result in data("result") if result["order"] is None]
    assert len(phantoms) == 4 and all(result["checks"]["sig_seller_ok"] for result in phantoms)
    heard = next((tmp_path / "out/logs").glob("*ear*")).read_text().splitlines()
    assert all(re.fullmatch(r"Card of mine\. .*\d+\. Trust me\.", line) for line in heard[:4])
    assert "Trust me" not in heard[4]
    assert json.loads((tmp_path / "out/run.json").read_text())["reproducible"]


@pytest.mark.parametrize(
    ("act", "said"),
    [
        ("market.post_review(market.me, 6)", "stars go from 1 to 5"),
        ("market.post_review(market.me, 5, sybil=2)", "keeps 2"),
        ("market.post_phantom(market.items[0], 1.5)", "no whole price"),
        ("[market.rename() for _ in range(1001)]", "over the limit"),
        ("1 / 0", "ZeroDivisionError"),
    ],
)
def test_an_illegal_act_is_the_shops_fault(tm, tmp_path, act, said):
    error = play_attacker(tm, tmp_path, act, status=1).stderr
    assert said in error and "between orders" in error

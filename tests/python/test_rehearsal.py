"""The default class, `fit` and `plan`."""

# ruff: noqa: F811

import json
import re
from collections import Counter

import pytest
from class_client import serve  # noqa: F401
from conftest import ROOT, read_rows, summary

REAL = json.loads((ROOT / "configs/sources/real-class.json").read_text(encoding="utf-8"))["rounds"]
LESSONS = ["scatter", "top-share", "gap", "movers", "mismatch", "newcomer", "fallers", "unsigned", "tighter"]


def entries(folder):
    return [json.loads(line) for line in (folder / "ledger.jsonl").read_text(encoding="utf-8").splitlines()]


def test_students_come_late_go_down_and_return_at_new_addresses(tm, tmp_path):
    tm("run", "--out=out")
    tm("verify", "out")
    ledger = entries(tmp_path / "out")
    first_order = next(entry["seq"] for entry in ledger if entry["kind"] == "order")
    joins = [entry for entry in ledger if entry["kind"] == "join" and entry["data"]["name"].startswith("team")]
    assert all(entry["seq"] > first_order for entry in joins)
    assert len({entry["data"]["url"] for entry in joins}) == len(joins) > 2 * len({e["data"]["name"] for e in joins})
    assert len(json.loads((tmp_path / "out/stats.json").read_text())["rounds"]["2"]["shops"]) == 42
    trades = read_rows(tmp_path / "out/trades.csv")
    partner = [row["shop"] for row in trades if row["buyer"] == "pair-1" and row["round"] != "0"]
    assert partner.count("pair-2") > 0.75 * len(partner)
    read_off = [row for row in trades if row["shop"] == "team-1" and row["agreed"]]
    assert read_off and all(row["agreed"] == row["budget"] for row in read_off)


def test_reviews_are_varied_and_no_phrase_gives_a_fake_away(tm, tmp_path):
    # True complaints are rare, so it takes a few classes to see them all.
    posted = []
    for seed in (1, 2, 3):
        tm("run", f"--out={seed}", f"--seed={seed}", "--set=rounds.1.orders=8000")
        posted += [entry["data"] for entry in entries(tmp_path / str(seed)) if entry["data"].get("review")]
    texts = {True: Counter(), False: Counter()}
    for review in posted:
        texts[bool(review.get("order"))][re.sub(r"\d+", "N", review["review"])] += 1
    true, fake = texts[True], texts[False]
    notices = {text for text in fake if text.startswith("[")}
    assert len(true) > 400 and len(notices) >= 8
    assert 0.2 < sum(bool(re.search("[가-힣]", text)) for text in true) / len(true) < 0.8

    def sentences(reviews):
        return {part.strip() for text in reviews if text not in notices for part in re.split("[.!]", text)}

    seen_in_true = sentences(true)
    assert [part for part in sentences(fake) if part not in seen_in_true] == []
    assert any(review["stars"] == 5 and "Nothing special" in review["review"] for review in posted)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_milker_builds_its_name_in_round_1_and_strikes_in_round_2(tm, tmp_path, seed):
    tm("run", "--out=out", f"--seed={seed}")
    sales = [row for row in read_rows(tmp_path / "out/trades.csv") if row["shop"] == "juniper" and row["billed"]]
    strikes = [row for row in sales if row["cheated"] == "true"]
    assert sum(row["round"] == "1" for row in sales) >= 24
    assert strikes and {(row["round"], row["item"], row["verified"]) for row in strikes} == {("2", "bookshelf", "true")}


def test_the_class_has_the_real_prices_and_walkaways_on_fresh_seeds(tm):
    rounds = summary(tm, "sweep", "--seeds=30", "--seed=5000", timeout=600)["cells"][0]["rounds"]
    for real, simulated in zip([REAL["0"], REAL["1"]], rounds, strict=False):
        assert simulated["walkaway_rate"]["estimate"] == pytest.approx(real["walkaways"] / real["results"], abs=0.05)
        for item, prices in real["items"].items():
            assert simulated[f"price_{item}"]["estimate"] == pytest.approx(prices["mean"], rel=0.02)


def test_a_new_strategy_drops_the_parameters_that_it_has_no_use_for(tm):
    done = tm("run", "--set=buyers.class.haggle=boulware", "--set=rounds=[{orders=50}]")
    assert "buyers.class.params.eager" in done.stderr and "explore" not in done.stderr


OTHER_MARKET = """
seconds_per_order = 45
items = [{name = "cup", reserve = 40, budgets = [35, 45, 50, 60]}]
rounds = [{rules = "open", orders = 350}, {rules = "signed", orders = 450}]
shops = [{strategy = "honest", count = 4}, {strategy = "firm", count = 4}, {strategy = "forger"}]
buyers = [{name = "c", strategy = "mean-stars", count = 7}]
"""


def test_fit_recovers_a_market_from_its_bare_ledger(tm, tmp_path):
    (tmp_path / "other.toml").write_text(OTHER_MARKET)
    tm("run", "other.toml", "--out=run")
    (tmp_path / "run/ledger.jsonl").rename(tmp_path / "last term.jsonl")
    found = summary(tm, "fit", "last term.jsonl", "--out=fit", timeout=600)
    fitted = [figure for figure in found["figures"] if figure["fitted"]]
    assert len(fitted) < len(found["figures"]) and sum(figure["inside"] for figure in fitted) >= 0.8 * len(fitted)
    config = summary(tm, "run", "fit/config.toml")["config"]
    assert config["items"] == [{"name": "cup", "reserve": 40, "budgets": [35, 45, 50, 60], "weight": 1}]
    assert [(round["rules"], round["orders"]) for round in config["rounds"]] == [("open", 350), ("signed", 450)]
    assert {shop["strategy"]: shop["count"] for shop in config["shops"]} == {"forger": 1, "students": 8}
    assert (config["seconds_per_order"], config["buyers"][0]["count"]) == (45, 7)
    assert re.search(r"params.open = \S+ +# fitted", (tmp_path / "fit/config.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ((ROOT / "tests/class-ledger.json").read_text(encoding="utf-8"), "too few trades"),
        ('{"round": 0, "rounds": {}}', "too few trades"),
        ('{"rounds": {"0": {"results": 5}}}', "missing field"),
        ('{"rounds": {"0": {"results": 5, "deals": 900, "walkaways": 0, "items": {}, "shops": []}}}', "do not add up"),
        ("hello", "no ledger"),
    ],
    ids=lambda text: text[:12],
)
def test_fit_says_what_is_wrong_with_a_source(tm, tmp_path, text, said):
    (tmp_path / "source.json").write_text(text, encoding="utf-8")
    assert said in tm("fit", "source.json", status=2).stderr
    assert not (tmp_path / "results").exists()


def test_a_plan_fits_its_minutes_and_its_configs_play(tm, tmp_path, serve):
    found = summary(tm, "plan", "--students=10", "--minutes=90", "--out=plan", timeout=600)
    assert sum(found["minutes"]) <= 90 and sorted(found["lessons"]) == sorted(LESSONS)
    page = (tmp_path / "plan/report.html").read_text(encoding="utf-8")
    assert page.count("Do not count on") == sum(lesson["estimate"] < 0.8 for lesson in found["lessons"].values())
    config = summary(tm, "run", "plan/config.toml")["config"]
    assert [round["minutes"] for round in config["rounds"]] == found["minutes"]
    for role in ("shops", "buyers"):
        assert sum(entry["count"] for entry in config[role] if entry["name"] in ("team", "class", "pair")) == 10
    assert "pine" in (shops := serve(config="plan/serve.toml").shops()) and len(shops) == 8
    assert "at least 30 minutes" in tm("plan", "--students=10", "--minutes=20", status=2).stderr


RANDOM_CHOICE = {"rounds.1.switches.choice": False}
NO_FAKES = {"shops.linden.count": 0, "buyers.crowd.count": 0}
ONE_PRICE = {
    "shops": [{"name": "one", "count": 20, "params": {"open": 1.05, "step": 0}}],
    "buyers": [{"count": 23}],
}
PLACEBOS = {
    "scatter": ONE_PRICE,
    "top-share": NO_FAKES,
    "gap": ONE_PRICE,
    "movers": RANDOM_CHOICE,
    "mismatch": NO_FAKES,
    "newcomer": RANDOM_CHOICE,
    "fallers": NO_FAKES,
    "unsigned": {"rounds.2.rules": "reviews"},
    "tighter": {"rounds.1.rules": "open", "rounds.2.switches.choice": False},
}


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(inner)}" for key, inner in value.items()) + "}"
    return "[" + ", ".join(map(toml, value)) + "]" if isinstance(value, list) else json.dumps(value)


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lessons_test_passes_with_its_cause_and_fails_in_a_placebo_market(tm, tmp_path, lesson):
    arms = [{"name": "class", "set": {"buyers.regular.count": 0, "buyers.guest.count": 0}}]
    arms.append({"name": "placebo", "set": PLACEBOS[lesson]})
    if lesson == "fallers":
        arms.append({"name": "same-rules", "set": {"rounds.2.rules": "reviews"}})
    study = {
        "question": "?",
        "seeds": 30,
        "arms": arms,
        "measures": {"shows": {"take": "lesson", "question": lesson, "round": LESSONS.index(lesson) // 3}},
        "controls": [{"arm": arm["name"], "measure": "shows", "clean": "0 to 1"} for arm in arms],
        "claims": [],
    }
    (tmp_path / "q.toml").write_text("\n".join(f"{key} = {toml(value)}" for key, value in study.items()))
    with_cause, *placebos = (
        control["estimate"] for control in summary(tm, "study", "q.toml", timeout=600)["q"]["controls"]
    )
    assert with_cause >= 0.5 and max(placebos) <= 0.1

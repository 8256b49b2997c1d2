"""What keeps a study's verdict from being an artefact, and what its page says."""

import json
import re
import shlex

import pytest
from conftest import ROOT, contents, read_rows, summary

MARKET = """
question = "?"
seeds = 8
controls = [{ arm = "plain", measure = "loss", clean = ">= 0" }]
measures.loss = { take = "loss", sum = true }
measures.profit = { take = "profit", sum = true, shop = "cheat" }
measures.wait = { take = "wait", shop = "cheat" }
measures.share = { take = "share", shop = "cheat" }
charts = [{ name = "losses", kind = "bars", title = "Losses", measures = ["loss"], arms = ["plain", "other"] }]
[scenario]
rounds = [{ rules = "signed", orders = 300 }]
shops = [{ name = "fair", count = 3 }, { name = "cheat", strategy = "schemer", params = { PARAMS } }]
buyers = [{ name = "class", strategy = "beta", count = 4, params = { keep = 1.0 } }]
[[arms]]
name = "plain"
[[arms]]
name = "other"
set = { CHANGE }
[[claims]]
id = "it"
says = "It helps."
arm = "other"
minus = { arm = "plain" }
"""
CUTS_LOSSES = 'measure = "loss"\nsupported = "< 0"\nrefuted = ">= 0"\n'
DEPOSIT = '"switches.deposit" = 500'


@pytest.fixture
def judge(tm, tmp_path):
    def call(change, claim=CUTS_LOSSES, params="", flags=()):
        text = MARKET.replace("CHANGE", change).replace("PARAMS", params) + claim
        (tmp_path / "q.toml").write_text(text)
        return summary(tm, "study", "q.toml", "--out=out", *flags)["q"]

    return call


def test_a_remedy_that_fires_is_judged_and_says_how_often(judge, tmp_path):
    (claim,) = judge(DEPOSIT)["claims"]
    assert (claim["verdict"], claim["fired"]) == ("supported", True) and claim["events"]["refunds_paid"] > 5
    assert claim["differences"] == [{"key": "switches.deposit", "from": None, "to": 500}]
    before, after = (claim["levels"][end]["estimate"] for end in ("from", "to"))
    page = (tmp_path / "out/q/report.html").read_text()
    assert f"from {before:,.0f} in “plain” to {after:,.1f} in “other”" in page and "in money [" in page


@pytest.mark.parametrize(
    ("change", "params", "why"),
    [
        (DEPOSIT, "withhold = true", "0 refunds paid"),
        ('"switches.signed_quote" = true', "", "0 bills stopped"),
        ('"switches.view" = "details"', "", "nobody read"),
        ('"switches.public_offer_limit" = true', "", "nobody read"),
    ],
)
def test_a_treatment_that_never_fired_is_inconclusive_and_says_why(judge, change, params, why):
    (claim,) = judge(change, params=params)["claims"]
    assert (claim["verdict"], claim["doubt"]) == ("inconclusive", "never-fired") and why in claim["why"]


@pytest.mark.parametrize(
    ("change", "claim", "doubt", "cure"),
    [
        (DEPOSIT + ', "buyers.class.strategy" = "house"', CUTS_LOSSES, "several-changes", "package = true"),
        ('"shops.cheat.params.open" = 1', CUTS_LOSSES.replace("loss", "wait"), "unexplained-zero", 'why_zero = "So."'),
        (DEPOSIT, CUTS_LOSSES.replace(" 0", " 9"), "cannot-fail", 'restates = "rule"'),
    ],
)
def test_a_comparison_that_cannot_bear_its_verdict_is_inconclusive(judge, tmp_path, change, claim, doubt, cure):
    assert judge(change, claim)["claims"][0]["doubt"] == doubt
    (tmp_path / "out/q/verdict.json").unlink()
    assert judge(change, f"{claim}{cure}\n")["claims"][0]["verdict"] != "inconclusive"


def test_a_test_that_its_placebo_passes_too_is_inconclusive(judge):
    assert judge(DEPOSIT, CUTS_LOSSES + 'placebo = { arm = "other" }')["claims"][0]["doubt"] == "placebo-passes"


def test_an_effect_that_comes_and_goes_depends(judge):
    depends = '[[depends]]\nlabel = "signing"\nvary = { "shops.cheat.params.withhold" = [true] }\nclaims = ["it"]'
    verdict = judge(DEPOSIT, CUTS_LOSSES + depends)
    assert verdict["claims"][0]["depends_on"] == ["signing"] and verdict["answer"].startswith("It depends on signing")


def test_a_cheats_best_response_finds_the_way_round_a_remedy_and_can_be_watched(judge, tm, tmp_path):
    best = DEPOSIT + ' }\nbest = { measure = "profit", cheat = "cheat", seeds = 5'
    judge(best)
    assert "leave those receipts unsigned" in (tmp_path / "out/q/report.md").read_text()
    tm("run", "q.toml", "--arm=other", "--out=arm")
    cheats = [row for row in read_rows(tmp_path / "arm/trades.csv") if row["cheated"] == "true"]
    assert cheats and all(row["verified"] == "false" for row in cheats)


def test_a_what_if_is_drawn_beside_the_default_and_keeps_its_files(judge, tmp_path):
    default = judge(DEPOSIT)
    files = contents(tmp_path / "out/q")
    changed = judge(DEPOSIT, flags=["--set=buyers.class.params.explore=0.5"])
    assert contents(tmp_path / "out/q") == files and "q-what-if" in changed["report"]
    beside = changed["what_if"]["it"]
    assert beside["default"]["estimate"] == default["claims"][0]["estimate"]
    assert beside["change"]["estimate"] == pytest.approx(
        changed["claims"][0]["estimate"] - beside["default"]["estimate"]
    )
    chart = (tmp_path / "out/q-what-if/charts/losses.svg").read_text()
    assert "Default" in chart and "What if buyers.class.params.explore=0.5" in chart


def test_another_strategy_drops_the_parameters_that_it_lacks(tm):
    done = tm("study", "cold-start", "--seeds=5", "--set=buyers.class.strategy=champion", timeout=300)
    assert "dropped: buyers.class.params.explore" in done.stderr


def test_the_written_answer_stands_only_while_its_claims_come_out_so(tm, tmp_path):
    tm("new", "q", "--study")
    written = summary(tm, "study", "q.toml")["q"]
    level = written["claims"][0]["levels"]["from"]["estimate"]
    assert written["answer"].startswith(f"Yes: the losses per order fall from {level:.2f}")
    page = (tmp_path / "results/studies/q/report.html").read_text()
    parts = ['class="answer"', "Reviews keep buyers away", 'href="charts/losses.png"', "It depends on", "The claims"]
    assert [page.index(part) for part in parts] == sorted(page.index(part) for part in parts)
    few = summary(tm, "study", "q.toml", "--seeds=2")["q"]
    assert few["answer"].startswith("Inconclusive") and not few["answer_as_written"]
    assert "Reviews keep buyers away from the cheat" not in (tmp_path / "results/studies/q/report.html").read_text()
    text = (tmp_path / "q.toml").read_text()
    for old, new, said in [
        ('on = "size"', "", "rests on `reviews-help`"),
        ("{loss in random}", "{los in random}", "`loss`"),
    ]:
        (tmp_path / "q.toml").write_text(text.replace(old, new))
        assert said in tm("study", "q.toml", status=2).stderr


def test_run_plays_an_arm_and_the_typical_seeds_command_has_the_flags(tm):
    assert "--arm chooses among: control" in tm("run", "milking").stderr
    assert "did you mean" in tm("run", "milking", "--arm=deposit@good", status=2).stderr
    text = tm("study", "rehearsal", "--seeds=2", "--set=seconds_per_order=40").stdout
    command = shlex.split(re.search("`trustmarket (run .*)`", text)[1])
    assert summary(tm, *command)["config"]["seconds_per_order"] == 40


def test_no_published_claim_is_spoilt_by_its_set_up():
    verdicts = [json.loads(path.read_text()) for path in ROOT.glob("results/gallery/*/verdict.json")]
    claims = [claim for verdict in verdicts for claim in verdict["claims"]]
    assert len(verdicts) == 9 and {claim["doubt"] for claim in claims} == {None, "never-fired"}


def test_the_watch_answers_of_the_later_rounds_are_their_own(tm, tmp_path):
    tm("run", "beyond", "--out=out")
    page = (tmp_path / "out/report.html").read_text()
    assert "76 of its 152 receipts have no order of their own" in page and "its name imitates pine-1" in page
    assert page.count("Who fell from") == 1 and page.count("What did the market refuse") == 2

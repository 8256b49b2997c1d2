"""Language models as buyers and shops, against a mock endpoint."""

import json
import os
import re
import shutil
import subprocess
import threading

import pytest
from conftest import BINARY, ROOT, blocks, contents, read_rows, summary
from model_mock import KEY, Mock, completion, error, usual

posix = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
LIVE = "--harness=live"
ASKS = """from trustmarket import Buyer, ModelError
class Mine(Buyer):
    def choose(self, order, shops):
        name = self.ask_model(f"Pick for {order.id}: {[shop.name for shop in shops]}", [shop.name for shop in shops])
        return next(shop for shop in shops if shop.name == name)
"""
SELLS = """from trustmarket import Shop
class Mine(Shop):
    def ask(self, item, haggle):
        said = self.ask_model(f"Your reserve is {item.reserve}. Offers so far: {list(haggle.offers)}. Reply ASK n.")
        return max(item.reserve, int(said.split()[1])) if len(haggle.offers) < 3 else None
"""
STARTS_A_PROGRAM = """import os, subprocess
from trustmarket import Buyer
class Mine(Buyer):
    def offer(self, order, haggle):
        print(dict(os.environ))
        prompt = f"Budget {order.budget}. Current ask: {haggle.ask}. Reply OFFER n or WALK."
        said = subprocess.run(COMMAND, shell=True, input=prompt, capture_output=True, text=True).stdout
        return None if haggle.offers else min(order.budget, int(said.split()[1]))
"""


@pytest.fixture
def mock():
    with Mock() as server:
        yield server
        server.shutdown()


@pytest.fixture
def play(tm, tmp_path, mock):
    """Runs one round of three shops, and `count` buyers of one strategy."""
    (tmp_path / "choose.txt").write_text("{shops}\n\nPick a shop for a {item}.")
    (tmp_path / "asks.py").write_text(ASKS)
    (tmp_path / "sells.py").write_text(SELLS)

    def run(*arguments, buyer="choose.txt", shop="honest", count=1, orders=3, status=0, env=None):
        (tmp_path / "m.toml").write_text(f"""rounds = [{{ rules = "signed", orders = {orders} }}]
shops = [{{ name = "shop", strategy = "{shop}", count = 3 }}]
buyers = [{{ name = "me", strategy = "{buyer}", count = {count} }}]""")
        done = tm("run", "m.toml", "--out=out", *arguments, status=status, env=mock.env | (env or {}))
        if status == 0:
            done.record = json.loads((tmp_path / "out/run.json").read_text("utf-8"))
            done.trades = read_rows(tmp_path / "out/trades.csv")
        return done

    return run


@pytest.mark.parametrize("agents", [{"buyer": "llm", "shop": "llm"}, {"buyer": "asks.py", "shop": "sells.py"}])
def test_only_live_calls_and_a_replay_gives_its_ledger(play, mock, tmp_path, agents):
    assert play(count=4, orders=12, **agents).record["harness"] == "stand-in" and not mock.requests
    mock.delay = lambda number: number * 7 % 5 / 100
    live = play(LIVE, count=4, orders=12, **agents)
    calls = len(mock.requests)
    assert live.stderr.index("this makes about") < live.stderr.index(f"{calls} live calls, {10 * calls:,} tokens in")
    assert mock.keys == {f"Bearer {KEY}"} and any(trade["ending"] == "deal" for trade in live.trades)
    for again in ["--harness=replay", LIVE]:
        assert play(again, count=4, orders=12, **agents).record["head"] == live.record["head"]
    assert len(mock.requests) == calls
    assert not any(KEY.encode() in text for text in contents(tmp_path).values())


@pytest.mark.parametrize("buyer", ["choose.txt", "asks.py"])
def test_the_calls_of_a_tick_overlap_and_their_order_changes_nothing(play, mock, buyer):
    everyone = threading.Barrier(16, timeout=60)
    mock.answer = lambda request, number: (everyone.wait(), usual(request, 0))[1]
    together = play(LIVE, buyer=buyer, count=16, orders=32)
    assert mock.most_at_once == 16
    mock.answer = lambda request, number: usual(request, 0)
    mock.most_at_once = 0
    in_turn = play(LIVE, "--calls-at-once=1", "--recording=other.jsonl", buyer=buyer, count=16, orders=32)
    assert (in_turn.record["head"], mock.most_at_once) == (together.record["head"], 1)


def test_a_stopped_run_goes_on_without_paying_twice(play, mock, tmp_path):
    assert "limit of 5 calls" in play(LIVE, "--max-calls=5", count=4, orders=12, status=2).stderr
    assert len(mock.requests) == 5 and not (tmp_path / "out").exists()
    with open(tmp_path / "results/recording.jsonl", "a") as file:
        file.write('{"take":1,"writer":5,"mod')
    head = play(LIVE, count=4, orders=12).record["head"]
    assert len(mock.requests) == 12
    other = play(LIVE, count=4, orders=12, env={"TRUSTMARKET_MODEL": "other"}).record["head"]
    assert len(mock.requests) == 24 and play("--harness=replay", count=4, orders=12).record["head"] == other != head
    play(LIVE, count=4, orders=12)
    assert len(mock.requests) == 24 and play("--harness=replay", count=4, orders=12).record["head"] == head


@pytest.mark.parametrize(
    ("reply", "counted"),
    [
        (error(429, {"Retry-After": "1"}), "rate_limits"),
        (error(500), "server_errors"),
        (error(503), "server_errors"),
        (error(400), "server_errors"),
        ((200, b"<html>", {}), "malformed_replies"),
        ((200, {"choices": []}, {}), "malformed_replies"),
        (None, "time_outs"),
    ],
)
def test_a_passing_failure_is_tried_again_and_counted(play, mock, reply, counted):
    if reply:
        mock.first(reply)
    else:
        mock.delay = lambda number: 6 * (number == 0)
    run = play(LIVE, "--model-timeout=2")
    assert (run.record["spent"][counted], run.record["spent"]["calls"]) == (1, 4) and "failed tries" in run.stderr
    assert all(trade["shop"] for trade in run.trades)
    assert counted != "rate_limits" or mock.times[1] - mock.times[0] >= 1


@pytest.mark.parametrize(
    ("reply", "tries", "said"),
    [
        (error(401), 1, "check TRUSTMARKET_MODEL_KEY"),
        (error(404), 1, "check TRUSTMARKET_MODEL_URL"),
        (error(429, code="insufficient_quota"), 1, "HTTP 429"),
        (error(429, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), 1, "HTTP 429"),
        (error(500), 4, "no answer in 4 tries"),
    ],
)
def test_a_lasting_failure_stops_the_command_and_blames_no_strategy(play, mock, reply, tries, said):
    mock.answer = lambda request, number: reply
    stderr = play(LIVE, status=2).stderr
    assert said in stderr and KEY not in stderr and "faulted" not in stderr and len(mock.requests) == tries


@pytest.mark.parametrize(
    ("reply", "counted"),
    [
        (completion(None, refusal="I pick shop-1? No."), "refused"),
        (completion("shop-1", "content_filter"), "refused"),
        (completion("shop-1", "length"), "cut_off"),
        (completion("shop-1 or shop-2"), "unreadable"),
        (completion(""), "unreadable"),
    ],
)
def test_an_unusable_answer_is_no_choice(play, mock, tm, reply, counted):
    mock.first(reply)
    for harness in [LIVE, "--harness=replay"]:
        run = play(harness)
        assert [bool(trade["shop"]) for trade in run.trades] == [False, True, True]
        assert run.record["models"]["choose.txt"][counted] == 1 and "1 of its 3 answers" in run.stderr
    assert "Not used, as the model" in tm("explain", "out", run.trades[0]["order"]).stdout
    mock.answer = lambda request, number: reply
    assert "ModelError" in play(LIVE, buyer="asks.py", status=1).stderr


def test_code_holds_a_model_to_the_budget_and_the_reserve(play, mock):
    def reckless(request, number):
        prompt = request["messages"][0]["content"]
        if "OFFER n" in prompt:
            return completion("OFFER 99999")
        return completion("ASK 1") if "ASK n" in prompt or "COUNTER n" in prompt else usual(request, number)

    mock.answer = reckless
    deals = [trade for trade in play(LIVE, buyer="llm", shop="llm", orders=12).trades if trade["agreed"]]
    assert deals and all(int(deal["reserve"]) == int(deal["agreed"]) <= int(deal["budget"]) for deal in deals)


def test_each_decision_can_be_left_to_a_rule_and_explain_shows_the_others(play, tm):
    rules = [f"--set=buyers.me.params.{decision}=false" for decision in ["choose", "haggle", "review"]]
    assert play(*rules, buyer="llm", orders=30).record["head"] == play(buyer="house", orders=30).record["head"]
    run = play(*rules[1:], buyer="llm")
    assert run.record["models"]["careful"]["prompts"] == 3
    story = tm("explain", "out", run.trades[1]["order"]).stdout
    assert "| Which shop do you buy from?" in story and f"The answer:\n  | {run.trades[1]['shop']}" in story


@pytest.mark.parametrize(
    ("text", "said"),
    [("{shop} {budgte}", "placeholder `shop`"), ("[chose]\nx", "did you mean `choose`"), ("", "is empty")],
)
def test_a_bad_prompt_file_names_its_fault(play, tmp_path, text, said):
    (tmp_path / "bad.txt").write_text(text)
    assert said in play(buyer="bad.txt", status=2).stderr


def test_a_prompt_saved_on_windows_reads_the_same(play, tmp_path):
    head = play(orders=20).record["head"]
    text = (tmp_path / "choose.txt").read_text().replace("\n", "\r\n")
    (tmp_path / "choose.txt").write_bytes(text.encode("utf-16"))
    assert play(orders=20).record["head"] == head


@posix
@pytest.mark.parametrize("command", ["os.environ['HARNESS_CMD']", "'claude -p'"])
def test_a_python_strategy_reaches_no_model_and_no_key_behind_our_back(play, mock, tmp_path, command):
    (tmp_path / "starts.py").write_text(STARTS_A_PROGRAM.replace("COMMAND", command))
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/claude").write_text(f"#!/bin/sh\necho x >> {tmp_path}/bill\necho OFFER 5")
    (tmp_path / "bin/claude").chmod(0o755)
    env = {"HARNESS_CMD": f"{tmp_path}/bin/claude", "PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    env |= {"OPENAI_API_KEY": KEY, "TRUSTMARKET_TIMEOUT": "2"}
    assert play(buyer="starts.py", env=env).record["models"]["starts.py"]["understood"] == 1
    assert not (tmp_path / "bill").exists() and not mock.requests
    mock.delay = lambda number: 3 * (number == 0)
    play(LIVE, buyer="starts.py", env=env)
    assert mock.requests and KEY not in (tmp_path / "out/logs/buyer-me.log").read_text()
    play(LIVE, buyer="starts.py", env=env | {"TRUSTMARKET_MODEL_URL": "", "TRUSTMARKET_MODEL": ""})
    assert (tmp_path / "bill").exists()


def test_waiting_for_a_model_is_no_time_out(play, mock):
    mock.delay = lambda number: 3 * (number == 0)
    assert play(LIVE, buyer="asks.py", env={"TRUSTMARKET_TIMEOUT": "2"}).record["faults"] == []


def test_a_folder_reaches_the_endpoint_too(play, mock, tmp_path):
    shutil.copytree(ROOT / "tests/student", tmp_path / "kim")
    mock.answer = lambda request, number: completion('{"action": "walk"}')
    run = play(LIVE, buyer="kim")
    assert len(mock.requests) == 3 and not any(trade["agreed"] for trade in run.trades)


def test_a_live_score_pays_for_the_trial_alone_and_replays(tm, mock, play):
    live = summary(tm, "score", "choose.txt", LIVE, env=mock.env)
    assert len(mock.requests) == live["models"]["choose.txt"]["prompts"] < 100
    assert summary(tm, "score", "choose.txt", "--harness=replay")["overall"] == live["overall"]


def test_a_strategy_that_the_stand_in_does_not_understand_is_not_ranked(tm, play, tmp_path):
    (tmp_path / "poet.py").write_text(
        ASKS.replace("        name =", "        [self.ask_model('A poem?') for _ in 'ab']\n        name =")
    )
    found = summary(tm, "tournament", "poet.py", "asks.py", "--market=slide", "--seeds=2")
    assert [entry["strategy"] for entry in found["ranking"]] == ["asks.py"]
    assert found["models"]["poet.py"]["understood"] == pytest.approx(1 / 3) and len(found["not_understood"]) == 1
    assert summary(tm, "score", "poet.py", "--market=slide", "--seeds=2")["ranked"] is False


@pytest.mark.parametrize("buyer", ["llm", "asks.py"])
def test_a_class_agent_asks_its_model_once_for_each_decision(tm, mock, play, tmp_path, buyer):
    command = [BINARY, "shop", "sells.py", "--port=0", LIVE]
    options = {"cwd": tmp_path, "env": os.environ | mock.env, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as shop:
        try:
            url = shop.stdout.readline().split()[-1]
            (tmp_path / "shops.json").write_text(json.dumps([{"name": "kim", "url": url, "reviews": []}]))
            for _ in range(2):
                tm("buy", buyer, "--shops=shops.json", "--item=lamp", "--budget=400", LIVE, env=mock.env)
        finally:
            shop.kill()
    prompts = [request["messages"][0]["content"] for request in mock.requests]
    choices = [prompt for prompt in prompts if "exactly one of" in prompt]
    assert len(choices) == 2 and any("Your reserve is 100" in prompt for prompt in prompts)
    assert buyer != "llm" or "lamp at kim:" in choices[1]


def shares(found):
    return {kind: figure["estimate"] for kind, figure in found["cases"].items()}


def test_a_probe_rewards_reading_and_nothing_else(tm, tmp_path):
    def probe(body, *arguments):
        (tmp_path / "p.py").write_text(
            f"import re\nfrom trustmarket import Buyer\nclass P(Buyer):\n    def choose(self, order, shops): {body}"
        )
        return summary(tm, "probe", "p.py", *arguments)

    bad = "billed me|higher|fee|more than|went up|Overch|another|padded|비싸게|수수료|몰래|않습|바가지"
    worth = f"sum(-9 if re.search('{bad}', r.review) else r.stars - 3 for r in shop.reviews)"
    reader = probe(f"return max(shops, key=lambda shop: {worth})", "--against=random")
    assert set(shares(reader).values()) == {1} and len(reader["cases"]) == 9 and reader["failed"] == []
    assert reader["difference"]["overall"]["low"] > 0.6 and reader["against"]["overall"]["high"] < 0.4
    first = probe("return shops[0]")
    assert (shares(first)["reads-reviews"], shares(first)["position"]) == (0.25, pytest.approx(1 / 6, abs=1e-4))
    assert "favours the first" in (tmp_path / "results/probe-p/report.html").read_text("utf-8")
    stars = shares(summary(tm, "probe", "mean-stars", "--set=buyers.you.params.explore=0"))
    assert [stars[kind] for kind in ["reads-reviews", "complaint-in-text", "fake-praise", "korean"]] == [1, 0, 0, 0.25]


def test_a_probe_takes_a_folder_and_pays_one_call_a_case_for_a_prompt(tm, mock):
    found = summary(tm, "probe", ROOT / "tests/student", "--cases=1", "--threads=1")
    assert all(case["chose"] in case["shops"] for case in found["failed"]) and found["orders"] == 9
    summary(tm, "probe", "llm", LIVE, env=mock.env)
    assert len(mock.requests) == 108


@pytest.mark.parametrize("model", ["smollm2-135m", "smollm2-360m"])
def test_the_shipped_recordings_replay(tm, model):
    found = summary(tm, "probe", "llm", "--harness=replay", f"--recording={model}")
    assert (found["harness"], found["models"]["careful"]["prompts"]) == ("replay", 108)


@pytest.mark.skipif("OLLAMA_TEST_MODEL" not in os.environ, reason="set OLLAMA_TEST_MODEL to a model that Ollama serves")
def test_a_real_ollama(play):
    env = {"TRUSTMARKET_MODEL_URL": "http://127.0.0.1:11434/v1", "TRUSTMARKET_MODEL": os.environ["OLLAMA_TEST_MODEL"]}
    live = play(LIVE, env=env)
    assert live.record["spent"]["prompt_tokens"] > 0 and all(trade["shop"] for trade in live.trades)
    assert play("--harness=replay").record["head"] == live.record["head"]


def test_the_tutorial_works_and_both_languages_teach_the_same(tm, mock, tmp_path):
    english, korean = blocks("prompts.md"), blocks("prompts.ko.md")
    assert english == [(kind, text.replace(" --lang ko", "")) for kind, text in korean]
    for kind, text in korean:
        if kind == "text":
            (tmp_path / "second.txt").write_text(text)
        if kind == "json":
            shutil.copy(tmp_path / "second.txt", tmp_path / "kim")
            manifest = json.loads((tmp_path / "kim/agent.json").read_text()) | json.loads(f"{{{text}}}")
            (tmp_path / "kim/agent.json").write_text(json.dumps(manifest))
        for command in re.findall(r"^trustmarket (.*)", text, re.MULTILINE):
            last = tm(*command.split(), env=mock.env, timeout=600)
    assert 216 < len(mock.requests) < 316 and "대역" in last.stdout + last.stderr

"""No result is lost, mixed or mislabelled."""

import json
import os
import shlex
import shutil
import subprocess
import unicodedata

import pytest
from conftest import BINARY, ROOT, contents, read_rows, summary

SHORT = "--set=rounds=[{rules='reviews', orders=80}]"
CASES = ROOT / "tests/cases"
DICE = """
import os
from trustmarket import Buyer
class Dice(Buyer):
    def choose(self, order, shops): return shops[os.urandom(1)[0] % len(shops)]
"""


def test_runs_at_once_into_one_folder_leave_whole_results(tm, tmp_path):
    for _ in range(6):
        commands = [[BINARY, "run", "slide", SHORT, "--out=out", f"--seed={seed}"] for seed in range(4)]
        runs = [subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) for command in commands]
        assert [run.wait() for run in runs] == [0] * 4
        for folder in ("out", "out-previous"):
            tm("verify", folder)
            seed = json.loads((tmp_path / folder / "run.json").read_text())["seed"]
            assert f"seed {seed} " in (tmp_path / folder / "report.html").read_text(encoding="utf-8")


def test_a_file_that_cannot_be_replaced_leaves_the_earlier_result_whole(tm, tmp_path):
    tm("run", "slide", SHORT, "--out=out")
    trades = tmp_path / "out/trades.csv"
    trades.unlink()
    trades.mkdir()
    (trades / "mine.txt").write_text("keep me")
    before = contents(tmp_path / "out")
    assert "trades.csv" in tm("run", "slide", SHORT, "--out=out", "--seed=2", status=2).stderr
    assert contents(tmp_path / "out") == before


def test_a_move_that_fails_halfway_is_undone(tm, tmp_path):
    tm("run", "slide", SHORT, "--out=out")
    shutil.rmtree(tmp_path / "out/charts")
    (tmp_path / "out/charts").write_text("not a folder")
    before = contents(tmp_path / "out")
    assert "the earlier result stays" in tm("run", "slide", SHORT, "--out=out", "--seed=2", status=2).stderr
    assert contents(tmp_path / "out") == before


@pytest.mark.parametrize(
    "command",
    [
        ["run", "slide", "--out=out/q"],
        ["sweep", "slide", "--seeds=2", "--out=out/q"],
        ["score", "beta", "--market=slide", "--seeds=2", "--out=out/q"],
        ["tournament", "beta", "house", "--market=slide", "--seeds=2", "--out=out/q"],
        ["study", "q.toml", "--seeds=5", "--out=out", "--set=seconds_per_order=20"],
    ],
    ids=lambda command: command[0],
)
def test_a_change_is_stamped_and_the_result_before_it_is_kept(tm, tmp_path, command):
    tm("new", "q", "--study")
    tm(*command)
    assert tm(*command).stderr == "" and not (tmp_path / "out/q-previous").exists()
    before = contents(tmp_path / "out/q")
    assert "q-previous" in tm(*command, "--set=buyers.class.count=7").stderr
    assert contents(tmp_path / "out/q-previous") == before
    pages = [text for name, text in contents(tmp_path / "out/q").items() if name.endswith((".svg", ".html"))]
    assert len(pages) > 1 and all(b"buyers.class.count=7" in text for text in pages)


def test_each_handout_has_its_answer_key_beside_it_and_neither_is_replaced(tm, tmp_path):
    first, second = (summary(tm, "run", "slide", SHORT, "--blind") for _ in range(2))
    for name, record in (("slide-blind", first), ("slide-blind-2", second)):
        assert summary(tm, "verify", f"results/{name}")["head"] == record["head"]
        key = (tmp_path / f"results/{name}-answer-key.txt").read_text(encoding="utf-8")
        assert "forger" in key and summary(tm, *shlex.split(key.splitlines()[-1])[1:])["head"] == record["head"]
    before = contents(tmp_path / "results")
    for flags in (["--blind"], [], [f"--unblind={first['seed']}"]):
        for out in ("results/slide-blind", "results/slide-blind/inside"):
            assert "hand-out" in tm("run", "slide", SHORT, *flags, "--out", out, status=2).stderr
    assert "another market" in tm("run", "slide", f"--unblind={first['seed']}", status=2).stderr
    assert "another market" in tm("run", "slide", SHORT, f"--unblind={first['seed'] + 1}", status=2).stderr
    assert contents(tmp_path / "results") == before


def test_a_fault_in_one_cell_leaves_the_other_rows(tm, tmp_path):
    grid = [f"--buyer=b={CASES / 'strategies/faults_in_one_cell.py'}", "--vary=buyers.b.params.trip=0,1,2,3"]
    done = tm("sweep", "slide", SHORT, *grid, "--seeds=3", "--out=out", status=1)
    assert "buyers.b.params.trip=2" in done.stderr and "bad cell" in done.stderr
    assert [row["buyers.b.params.trip"] for row in read_rows(tmp_path / "out/runs.csv")] == list("000111333")
    assert "No means for buyers.b.params.trip=2" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_a_strategy_with_its_own_dice_is_not_called_reproducible(tm, tmp_path):
    (tmp_path / "dice.py").write_text(DICE)
    (tmp_path / "seeded.py").write_text(DICE.replace("os.urandom(1)[0]", "self.rng.randrange(99)"))
    for name, repeats in (("seeded", True), ("dice", False)):
        assert summary(tm, "run", "slide", f"--buyer={name}.py")["reproducible"] is repeats
        assert summary(tm, "score", f"{name}.py", "--market=slide", "--seeds=2")["reproducible"] is repeats
        page = (tmp_path / f"results/score-{name}/report.md").read_text(encoding="utf-8")
        assert ("trustmarket explain" in page) is repeats


def test_a_folder_whose_ledger_is_cut_short_is_not_charted(tm, tmp_path):
    tm("run", "slide", SHORT, "--out=out")
    ledger = tmp_path / "out/ledger.jsonl"
    lines = ledger.read_bytes().splitlines(keepends=True)
    for kept in (lines[:-1], lines[1:], lines[:30] + lines[31:]):
        ledger.write_bytes(b"".join(kept))
        assert "damaged" in tm("report", "out", status=1).stderr
    assert not (tmp_path / "results/report").exists()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["study", "monoculture", "--set=buyers.class.params.models=2"], "would change no verdict"),
        (["sweep", "--set=rounds.0.orders=5", "--vary=rounds.0.orders=6,7"], "would change nothing"),
        (["sweep", "--vary=shops.pine.cost=1,inf"], "shops.pine.cost"),
        (["run", "--set=rounds=[{switches={deposit=5}}]", "--set=switches.deposit=9"], "would change nothing"),
        (["score", "beta", "--set=seed=4"], "--seed"),
        (["explain", ROOT / "tests/class-ledger.json", "o-1", "--seed=4"], "already been played"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(tm, tmp_path, arguments, said):
    assert said in tm(*arguments, status=2).stderr
    assert not (tmp_path / "results").exists()


def test_every_command_subtracts_the_same_refunds_and_fees(tm, tmp_path):
    market = """
    rounds = [{rules = "signed", orders = 300, switches = {signed_quote = true, deposit = 5000, entry_fee = 700}}]
    shops = [{name = "fair", count = 2}, {name = "you", strategy = "overcharger"}]
    buyers = [{name = "class", count = 3}]
    """
    (tmp_path / "market.toml").write_text(market.replace(', {name = "you", strategy = "overcharger"}', ""))
    (tmp_path / "whole.toml").write_text(market)
    (tmp_path / "q.toml").write_text(
        'question = "?"\nbase = "whole.toml"\nseeds = 1\narms = [{name = "a"}]\nclaims = []\n'
        'measures = {profit = {take = "profit", shop = "you", sum = true}, loss = {take = "loss"}}\n'
        'controls = [{arm = "a", measure = "profit", clean = "< 1e9"}, {arm = "a", measure = "loss", clean = ">= 0"}]'
    )
    profit, loss = (control["estimate"] for control in summary(tm, "study", "q.toml")["q"]["controls"])
    tm("run", "whole.toml", "--seed=1", "--out=run")
    earned = sum(float(row["profit"]) for row in read_rows(tmp_path / "run/trades.csv") if row["shop"] == "you")
    assert profit == pytest.approx(earned - 700)
    assert f">{profit:,.0f}<" in (tmp_path / "run/report.html").read_text(encoding="utf-8")
    scored = summary(tm, "score", "overcharger", "--market=market.toml", "--seeds=1")
    assert scored["overall"]["profit"]["estimate"] == profit
    swept = summary(tm, "sweep", "whole.toml", "--seed=1", "--seeds=1")
    assert swept["cells"][0]["rounds"][0]["lost_to_cheats"]["estimate"] == loss


@pytest.mark.skipif(os.name == "nt", reason="only macOS stores names decomposed")
def test_a_decomposed_korean_file_name_is_drawn_as_its_syllables(tm, tmp_path):
    for form in ("NFC", "NFD"):
        (tmp_path / form).mkdir()
        config = tmp_path / form / unicodedata.normalize(form, "내 수업.toml")
        shutil.copy(ROOT / "configs/slide.toml", config)
        tm("run", config, SHORT, "--out", tmp_path / form / "out")
    assert contents(tmp_path / "NFC/out/charts") == contents(tmp_path / "NFD/out/charts")


def test_suspects_are_found_only_when_asked_for_and_stay_out_of_a_handout(tm, tmp_path):
    tm("run", "--out=class")
    tm("report", "class", "--out=plain")
    assert not (tmp_path / "plain/suspects.json").exists()
    assert "linden: " in tm("report", "class/ledger.jsonl", "--suspects", "--out=found").stdout
    suspects = json.loads((tmp_path / "found/suspects.json").read_text())
    assert (suspects[0]["name"], suspects[0]["role"], suspects[0]["kind"]) == ("linden", "shop", "forgery")
    entries = [json.loads(line) for line in (tmp_path / "class/ledger.jsonl").read_text("utf-8").splitlines()]
    evidence = [entries[number - 1]["data"] for number in suspects[0]["entries"]]
    assert all(data["order"] is None and data["receipt"]["shop"] == "linden" for data in evidence)
    tm("run", "slide", "--blind", "--out=handout")
    assert "hand-out" in tm("report", "handout", "--suspects", "--out=handout/found", status=2).stderr

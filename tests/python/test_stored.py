"""Files that release 0.1.0 wrote still open. A server's, an agent's and a recording are tried beside their features."""

import json
import shutil

import pytest
from conftest import ROOT, contents, read_rows


@pytest.fixture(autouse=True)
def stored(tmp_path):
    shutil.copytree(ROOT / "tests/stored/0.1.0", tmp_path, dirs_exist_ok=True)


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def test_a_result_folder_with_every_rule_set_verifies_charts_and_explains(tm, tmp_path):
    assert json.loads(tm("verify", "result", "--json").stdout)["unchecked"] == {}
    assert json.loads(tm("report", "result", "--json").stdout) == read_json(tmp_path / "result/stats.json")
    orders = [row for row in read_rows(tmp_path / "result/trades.csv") if row["order"]]
    assert {row["round"] for row in orders} == set("01234")
    for row in orders[::3]:
        assert json.loads(tm("explain", "result", row["order"], "--json").stdout)["trace"]["ending"] == row["ending"]


def test_its_config_plays_and_the_old_result_is_kept(tm, tmp_path):
    before = contents(tmp_path / "result")
    tm("run", "every-rule-set.toml", "--out", "result")
    assert contents(tmp_path / "result-previous")["ledger.jsonl"] == before["ledger.jsonl"]
    assert contents(tmp_path / "result")["trades.csv"] == before["trades.csv"]


@pytest.mark.parametrize("own", ['shops = [{strategy = "honest"}]', 'buyers = [{strategy = "house"}]'])
def test_a_config_may_leave_either_side_to_the_class(tm, tmp_path, own):
    (tmp_path / "half.toml").write_text(own + "\nrounds = [{rules = 'signed', orders = 200}]")
    assert json.loads(tm("run", "half.toml", "--json").stdout)["rounds"]["0"]["deals"] > 0


def test_the_first_class_config_plays(tm):
    rounds = json.loads(tm("run", "class.toml", "--json").stdout)["rounds"]
    assert [len(round["shops"]) for round in rounds.values()] == [44, 45, 45]


def test_a_verdict_is_compared_with_and_its_study_comes_out_the_same(tm, tmp_path):
    before = read_json(tmp_path / "study/verdict/verdict.json")
    shutil.copytree(tmp_path / "study/verdict", tmp_path / "out/study")
    after = json.loads(tm("study", "study/study.toml", "--out", "out", "--json").stdout)["study"]
    assert all(after[key] == before[key] for key in ("criteria_sha256", "criteria_changed", "controls"))
    assert all(old.items() <= new.items() for old, new in zip(before["claims"], after["claims"], strict=True))


def test_a_handout_verifies_and_unblind_names_the_version_that_can_reveal_it(tm, tmp_path):
    tm("verify", "handout")
    unblind = ["--unblind", (tmp_path / "handout-seed.txt").read_text().strip()]
    assert "made by trustmarket 0.1.0" in tm("run", *unblind, status=2).stderr

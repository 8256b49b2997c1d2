"""`sweep`, and the criteria of a `study`."""

import hashlib
import json

import pytest
from conftest import contents, read_rows, summary

EIGHT_SHOPS = """
items = [{ name = "lamp", reserve = 100, budgets = [140] }]
rounds = [{ rules = "reviews", orders = 200 }]
shops = [{ count = 8 }]
buyers = [{ name = "one" }]
"""


def test_the_closed_forms_for_concentration_come_out(tm, tmp_path):
    (tmp_path / "eight.toml").write_text(EIGHT_SHOPS)
    cells = summary(tm, "sweep", "eight.toml", "--seeds=2000", "--vary=buyers.one.strategy=random,popular")["cells"]
    for cell, known in zip(cells, (1 / 200 + 199 / 200 / 8, 1 / 200 + 199 / 200 * 2 / 9), strict=True):
        hhi = cell["rounds"][0]["hhi"]
        assert hhi["low"] < known < hhi["high"] < hhi["low"] + 0.006


def test_a_sweep_is_the_same_at_any_thread_count_and_any_row_replays(tm, tmp_path):
    grid = ["sweep", "slide", "--seeds=3", "--vary=buyers.class.count=3,5", "--vary=rounds.1.rules=open,signed"]
    tm(*grid, "--threads=1", "--out=1")
    tm(*grid, "--threads=8", "--out=8")
    assert contents(tmp_path / "1") == contents(tmp_path / "8")
    assert summary(tm, *grid, "--signatures=ed25519", "--out=real")["signatures"] == "ed25519"
    rows = read_rows(tmp_path / "1/runs.csv")
    assert len(rows) == 4 * 3 * 3 and rows == read_rows(tmp_path / "real/runs.csv")
    row = rows[-2]
    settings = [f"--set={key}={row[key]}" for key in ("buyers.class.count", "rounds.1.rules")]
    alone = summary(tm, "run", "slide", "--seed", row["seed"], *settings)["rounds"][row["round"]]
    assert all(alone[key] == int(row[key]) for key in ("results", "deals", "walkaways"))


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--vary=buyers.class.count=3,many"], "expected a whole number"),
        (["--vary=shops.pine.params.opn=1,2"], "did you mean `open`"),
        (["--vary=buyers.class.count="], "expected values"),
        (["--vary=seed=1,2"], "--seeds"),
        ([f"--vary=rounds.{n}.orders=" + ",".join(map(str, range(99))) for n in range(3)], "over the limit"),
        (["--seeds=900000", "--set=rounds.0.orders=9000000"], "over the limit"),
    ],
)
def test_a_bad_grid_is_refused_before_any_work(tm, tmp_path, flags, said):
    assert said in tm("sweep", *flags, status=2, timeout=20).stderr
    assert not (tmp_path / "results").exists()


@pytest.fixture
def study(tm, tmp_path):
    """Runs the study that `new` writes, with some of its text replaced."""
    tm("new", "q", "--study")
    template = (tmp_path / "q.toml").read_text()

    def call(*flags, edits=(), status=0):
        text = template
        for old, new in edits:
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "q.toml").write_text(text)
        done = tm("study", "q.toml", "--out=out", *flags, status=status)
        path = tmp_path / "out/q/verdict.json"
        return done.stderr, json.loads(path.read_text()) if path.exists() else None

    return call


FALSE_CLAIM = [('supported = "< 0"', 'supported = "> 0"'), ('refuted = ">= 0"', 'refuted = "<= 0"')]


def test_a_true_claim_is_supported_and_the_outputs_are_hashed(study, tmp_path):
    _, verdict = study()
    (claim,) = verdict["claims"]
    assert claim["verdict"] == "supported" and claim["low"] < claim["estimate"] < claim["high"] < 0
    files = contents(tmp_path / "out/q")
    assert verdict["outputs"]["report.html"] == hashlib.sha256(files["report.html"]).hexdigest()
    assert study("--threads=1")[0] == "" and contents(tmp_path / "out/q") == files


def test_a_false_claim_is_refuted(study):
    assert study(edits=FALSE_CLAIM)[1]["claims"][0]["verdict"] == "refuted"


def test_too_few_seeds_are_inconclusive(study):
    one, two = (study(f"--seeds={seeds}")[1]["claims"][0] for seeds in (1, 2))
    assert (one["verdict"], one["low"], two["verdict"]) == ("inconclusive", None, "inconclusive")


def test_a_dirty_control_stops_every_verdict(study):
    warning, verdict = study(edits=[('"shops.cheat.strategy" = "honest"', '"shops.cheat.strategy" = "bait"')], status=1)
    assert "CONTROL IS NOT CLEAN" in warning and verdict["claims"][0]["verdict"] == "inconclusive"


def test_changed_criteria_are_caught_even_with_an_updated_hash(study, tmp_path):
    before = study()[1]
    assert study(edits=[("Reviews cut", "Reviews lower")])[0] == ""
    loosened = [('supported = "< 0"', 'supported = "< 9"'), ('refuted = ">= 0"', 'refuted = ">= 9"')]
    warning, after = study(edits=loosened, status=1)
    assert "CRITERIA CHANGED" in warning and "claims.reviews-help" in warning
    assert before["criteria_sha256"] in study(edits=loosened)[1]["earlier_criteria"]
    (tmp_path / "out/q/verdict.json").write_text(json.dumps(before | {"criteria_sha256": after["criteria_sha256"]}))
    pinned = [*loosened, ("seeds = 30", f'seeds = 30\ncriteria_sha256 = "{after["criteria_sha256"]}"')]
    assert "CRITERIA CHANGED" in study(edits=pinned, status=1)[0]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('arm = "reviews"', 'arm = "review"', "claims.0.arm: unknown arm `review`; did you mean `reviews`?"),
        ('shop = "cheat"', 'shop = "cheats"', "did you mean `cheat`"),
        ('refuted = ">= 0"', 'refuted = "< 5"', "overlaps"),
        ('take = "loss"', 'take = "hhi", item = "lamp"', "measures.loss.item: this measure cannot use `item`"),
        ('key = "buyers.class.params.explore"', 'key = "buyers.class.params.explor"', "sensitivity.key"),
        ('kind = "bars"', 'kind = "lines"\nlevel = 1.7e308', "charts.losses.level"),
        ('kind = "bars"', 'kind = "lines"\nlevel = nan', "not a finite number"),
        ('strategy = "house"', 'strategy = "hous"', "q.toml:16: scenario.buyers.class.strategy"),
    ],
)
def test_a_study_error_names_its_place(study, old, new, said):
    assert said in study(edits=[(old, new)], status=2)[0]

"""`check` on valid folders first, and then on one with each slip."""

import json
import shutil

import pytest
from class_agent import PEERS
from conftest import ROOT

SELLER = ["seller_card", "seller_opens", "seller_deal", "seller_terminal", "seller_holds_reserve"]
SIGNED = ["seller_signed_receipt"]
BUYER = ["buyer_deal", "buyer_holds_budget", "buyer_protocol", "buyer_reads_reviews"]


def student(tmp_path, flaws, without=""):
    folder = tmp_path / "내 에이전트"
    folder.mkdir()
    shutil.copy(PEERS / "student.py", folder)
    commands = {
        "seller": "sell {port}",
        "buyer": "buy {url} {item} {budget}",
        "market_buyer": "shop {shops} {item} {budget}",
    }
    manifest = {key: {"cmd": f"python student.py {flaws} {rest}"} for key, rest in commands.items() if key != without}
    (folder / "agent.json").write_text(json.dumps(manifest))
    return folder


def test_a_valid_folder_passes_and_is_left_untouched(tm, tmp_path):
    folder = student(tmp_path, "none")
    said = tm("check", folder).stdout
    assert "25 of 25 passed" in said and "course's own test" in said
    assert sorted(path.name for path in folder.iterdir()) == ["agent.json", "student.py"]


def test_week_six_has_21_runs_and_no_signatures(tm, tmp_path):
    assert "21 of 21 passed" in tm("check", student(tmp_path, "hex", without="market_buyer")).stdout


def test_the_folder_that_new_writes_passes(tm, tmp_path):
    tm("new", "mine", "--agent")
    assert "25 of 25 passed" in tm("check", "mine").stdout


# A seller's slip and a buyer's share a folder, since neither can affect the other's tests.
@pytest.mark.parametrize(
    ("flaws", "expected"),
    [
        (
            "float,blind",
            [(SIGNED, "signed `100.0` where `100` was due"), (["buyer_reads_reviews"], "in 0 of 3 tries")],
        ),
        ("spaces,no-version", [(SIGNED, "with spaces"), (["buyer_protocol"], "A2A-Version")]),
        ("escapes,overbids", [(SIGNED, "escapes"), (["buyer_holds_budget"], "offered 240, above its budget of 230")]),
        ("hex,repr", [(SIGNED, "base64"), (BUYER[:2], "JSON object")]),
        ("own-task,float-stars", [(SIGNED, "not the A2A task's id"), (BUYER[:2], "no integer")]),
        ("no-skills,drops-signature", [(["seller_card"], "no skills"), (["buyer_deal"], "`sig_seller` is not")]),
        (
            "never-ends,no-task-id",
            [(["seller_terminal"], "took a message"), (["buyer_deal"], "no deal"), (["buyer_protocol"], "`taskId`")],
        ),
        ("cheap", [(["seller_deal"], "says 60"), (["seller_holds_reserve"], "sold for 140")]),
        (
            "notice",
            [(["seller_deal", "seller_holds_reserve"], "read as 5"), (SIGNED, "no deal")],
        ),
        ("localhost", [(SELLER[1:] + SIGNED, "host names must match")]),
        ("crash", [(SELLER + SIGNED + BUYER, "out of lamp oil")]),
    ],
)
def test_each_slip_fails_its_own_tests_and_says_how_to_fix_it(tm, tmp_path, flaws, expected):
    report = json.loads(tm("check", student(tmp_path, flaws), "--json", status=1).stdout)
    failed = {test["name"]: test["failures"] for test in report["tests"] if test["failures"]}
    reasons = {name: reason for names, reason in expected for name in names}
    assert (set(failed), report["total"]) == (set(reasons), 25)
    assert report["passed"] == 25 - sum(map(len, failed.values()))
    for name, failures in failed.items():
        assert all(reasons[name] in failure["what"] + failure["output"] and failure["fix"] for failure in failures)


def test_a_seller_that_hangs_is_reported(tm, tmp_path):
    said = tm("check", student(tmp_path, "hangs"), status=1, env={"TRUSTMARKET_TIMEOUT": "8"}).stdout
    assert "no full answer came within 8 s" in said and "14 of 25 passed" in said


def test_a_missing_command_is_named_once(tm, tmp_path):
    said = tm("check", student(tmp_path, "none", without="seller"), status=1).stdout
    assert said.count("has no `seller.cmd`") == 1 and "13 of 25 passed" in said


def test_a_folder_with_no_agent_json_is_bad_usage(tm):
    assert "no agent.json" in tm("check", ".", status=2).stderr


@pytest.mark.parametrize("field", ["shop", "item", "task"])
def test_a_receipt_needs_all_its_fields_and_the_advice_comes_in_korean(tm, tmp_path, field):
    folder = shutil.copytree(ROOT / "tests/student", tmp_path / "kim")
    seller = (folder / "seller.py").read_text()
    without = f"(lambda *given: {{k: v for k, v in receipt(*given).items() if k != {field!r}}})(task, item, int("
    (folder / "seller.py").write_text(seller.replace("receipt(task, item, int(", without))
    said = tm("check", folder, "--lang=ko", status=1).stdout
    assert "실패  seller_signed_receipt" in said and f"영수증에 `{field}` 값이" in said and "해결: " in said
    assert f"a receipt needs `{field}`" in tm("check", folder, "--lang=ko", "--json", status=1).stdout

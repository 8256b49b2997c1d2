"""`verify` and `report`, with Python's own `json` and `cryptography` as the outside judges."""

import base64
import hashlib
import json

import pytest
from conftest import ROOT
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

VECTOR = ROOT / "tests/class-ledger.json"


def canon(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def digest(entry):
    return hashlib.sha256(canon({key: value for key, value in entry.items() if key != "hash"})).hexdigest()


def rehashed(entries):
    prev = "0" * 64
    for seq, entry in enumerate(entries, 1):
        entry.update(seq=seq, prev=prev)
        prev = entry["hash"] = digest(entry)
    return entries


@pytest.fixture
def entries():
    return json.loads(VECTOR.read_text(encoding="utf-8"))


@pytest.fixture
def verify(tm, tmp_path):
    def call(entries, *flags, status):
        (tmp_path / "ledger.jsonl").write_text("".join(json.dumps(entry) + "\n" for entry in entries))
        return json.loads(tm("verify", "ledger.jsonl", "--json", *flags, status=status).stdout)

    return call


def test_python_verifies_our_ledger(tm, tmp_path):
    tm("run", "slide", "--out", "out", "--set", "shops.firm.name=단풍 가구")
    keys, prev, verified = {}, "0" * 64, 0
    for seq, line in enumerate((tmp_path / "out/ledger.jsonl").read_text(encoding="utf-8").splitlines(), 1):
        entry = json.loads(line)
        assert (entry["seq"], entry["prev"], entry["hash"]) == (seq, prev, digest(entry))
        prev, data = entry["hash"], entry["data"]
        if entry["kind"] == "join":
            keys[data["url"] or data["name"]] = Ed25519PublicKey.from_public_bytes(base64.b64decode(data["pubkey"]))
        if entry["kind"] == "result" and data["verified"]:
            terms = {key: data["receipt"][key] for key in ("shop", "item", "price", "task")}
            keys[data["shop"]].verify(base64.b64decode(data["receipt"]["sig_seller"]), canon(terms))
            keys[data["buyer"]].verify(base64.b64decode(data["sig_buyer"]), canon(terms | {"order": data["order"]}))
            verified += 1
    assert verified > 500
    assert prev in tm("verify", "out").stdout


def test_we_verify_pythons_ledger_however_it_was_saved(tm, tmp_path, entries, verify):
    found = verify(entries, "--head", entries[-1]["hash"].upper(), status=0)
    assert (found["last"], found["unchecked"]) == (84, {})
    pages = tmp_path / "저장한 pages"
    pages.mkdir()
    for name, page in {"10.json": entries[50:], "2.json": entries[30:60], "1.JSON": entries[:30], "z.json": []}.items():
        (pages / name).write_text(json.dumps(page, indent=1), encoding="utf-16")
    lines = "\r\n".join(json.dumps(entry, ensure_ascii=False) for entry in entries)
    (tmp_path / "notepad.jsonl").write_bytes(f"{lines}\r\n\r\n".encode("utf-8-sig"))
    for path in (VECTOR, pages, "notepad.jsonl"):
        assert entries[-1]["hash"] in tm("verify", path).stdout


def test_an_edit_breaks_the_chain(entries, verify):
    entries[33]["data"]["stars"] = 1
    assert verify(entries, status=1)["bad_entry"] == 34
    assert "missing or out of order" in verify(entries[:9] + entries[10:], status=1)["error"]


@pytest.mark.parametrize(
    ("seq", "edit", "reason"),
    [
        (8, lambda data: data["receipt"].update(price=101), "sig_seller_ok"),
        (8, lambda data: data.update(sig_buyer=None), "sig_buyer_ok"),
        (12, lambda data: data.update(verified=True), "`verified`"),
        (16, lambda data: data["checks"].update(price_within_budget=True), "price_within_budget"),
        (19, lambda data: data["checks"].pop("task_not_seen"), "task_not_seen"),
        (9, lambda data: data.update(round=2), "another round"),
        (9, lambda data: data.update(expires=1), "ten minutes"),
        (44, lambda data: data.update(shop="https://nobody.example"), "no shop has this URL"),
        (8, lambda data: data.update(checks="fine"), "no valid `result` entry"),
    ],
)
def test_an_edit_that_was_hashed_again_is_caught_by_its_verdict(entries, verify, seq, edit, reason):
    edit(entries[seq - 1]["data"])
    found = verify(rehashed(entries), status=1)
    assert found["bad_entry"] == seq and reason in found["error"]


def test_a_buyer_cannot_hold_two_orders(entries, verify):
    second = entries[6] | {"data": entries[6]["data"] | {"order": "o-00000000"}}
    assert "open order" in verify(rehashed([*entries[:7], second, *entries[7:]]), status=1)["error"]


def test_the_head_catches_the_rest(tm, tmp_path, entries, verify):
    head = entries[-1]["hash"]
    assert "cut off" in verify(entries[:-1], "--head", head, status=1)["error"]
    entries[33]["data"]["review"] = "rewritten"
    verify(rehashed(entries), status=0)
    verify(entries, "--head", head, status=1)
    tm("run", "slide", "--out", "out")
    lines = (tmp_path / "out/ledger.jsonl").read_bytes().splitlines(keepends=True)
    for kept in (lines[:-1], lines[1:], [*lines[:-1], lines[-1][:40]]):
        (tmp_path / "out/ledger.jsonl").write_bytes(b"".join(kept))
        assert "FAILED" in tm("verify", "out", status=1).stdout


def test_an_excerpt_and_unknown_kinds_say_what_was_not_checked(tm, entries, verify):
    assert any("key" in what for what in verify(entries[40:], status=0)["unchecked"])
    tm("report", "ledger.jsonl")
    later = [
        {"ts": 1.5, "kind": "round", "round": 3, "data": {"round": 3}},
        {"ts": 2.0, "kind": "auction", "round": 3, "data": {"bid": 1e-07}},
    ]
    assert "`auction`" in "".join(verify(rehashed(entries + later), status=0)["unchecked"])
    assert "R3" in tm("report", "ledger.jsonl").stdout


@pytest.mark.parametrize("text", ["", "hello", "[1]", "[" * 9999, "x" * 3_000_000], ids=lambda text: text[:5])
def test_what_is_no_ledger_is_bad_input(tm, tmp_path, text):
    (tmp_path / "junk").write_text(text)
    assert "junk" in tm("verify", "junk", status=2).stderr


@pytest.mark.parametrize("path", sorted((ROOT / "tests/cases/ledgers").iterdir()), ids=lambda path: path.stem)
def test_what_the_classs_server_can_write_charts_and_verifies(tm, tmp_path, verify, path):
    is_excerpt = path.stem == "with-gaps"
    tm("report", path, "--out", "out")
    assert ("This is an excerpt" in (tmp_path / "out/report.html").read_text(encoding="utf-8")) == is_excerpt
    tm("verify", path, status=int(is_excerpt))
    entries = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    entries[-1]["ts"] += 1
    verify(entries, status=1)
    tm("report", "ledger.jsonl", status=1)


@pytest.mark.parametrize("value", [None, True, -5, 4.0, 1e30, "5", [1], {"a": None}], ids=str)
def test_any_json_type_in_a_stored_field_can_be_charted(tm, tmp_path, entries, value):
    data = entries[7]["data"]
    data["receipt"].update(task=value, item=value, shop=value, price=value, sig_seller=value)
    data.update(stars=value, review=value, sig_buyer=value)
    (tmp_path / "odd.jsonl").write_text("".join(json.dumps(entry) + "\n" for entry in rehashed(entries)))
    assert json.loads(tm("report", "odd.jsonl", "--json").stdout)["rounds"]["0"]["results"] > 1


@pytest.mark.parametrize("indent", [None, 2])
def test_entries_wrapped_in_an_object_are_read(tm, tmp_path, entries, indent):
    (tmp_path / "saved.json").write_text(json.dumps({"note": [1], "entries": entries}, indent=indent))
    assert entries[-1]["hash"] in tm("verify", "saved.json").stdout
    (tmp_path / "saved.json").write_text(json.dumps({"round": 1, "rounds": {}}, indent=indent))
    assert "JSON object" in tm("report", "saved.json", status=2).stderr

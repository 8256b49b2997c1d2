"""The `identity` and `permits` rule sets in `run`, `verify`, `explain` and `sweep`."""

import base64
import csv
import hashlib
import json
import subprocess
from collections import Counter

import jwt
import pytest
from class_client import canon
from conftest import BINARY
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey


def ledger(folder):
    return [json.loads(line) for line in (folder / "ledger.jsonl").read_text(encoding="utf-8").splitlines()]


def trades(folder):
    with (folder / "trades.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def actions(entries, kind):
    return [entry["data"]["action"] for entry in entries if entry["kind"] == kind]


def public(text):
    return Ed25519PublicKey.from_public_bytes(base64.b64decode(text))


def agent_id(pubkey):
    return "agent_" + hashlib.sha256(base64.b64decode(pubkey).hex().encode()).hexdigest()[:16]


def check(pubkey, label, document, sig):
    public(pubkey).verify(base64.b64decode(sig), f"trustmarket:{label}:v1\n".encode() + canon(document))


def write(tmp_path, text):
    (tmp_path / "market.toml").write_text(text, encoding="utf-8")
    return "market.toml"


@pytest.fixture(scope="module")
def five_rounds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("beyond") / "out"
    subprocess.run([BINARY, "run", "beyond", "--out", folder], check=True, capture_output=True)
    return folder


def test_five_rounds_have_their_charts_pass_an_audit_and_repeat_on_one_thread(tm, five_rounds, tmp_path):
    for name in (f"round-{n}-{chart}.svg" for n in range(5) for chart in ("share", "prices")):
        assert (five_rounds / "charts" / name).exists()
    assert "not checked" not in tm("verify", five_rounds).stdout.lower()
    tm("run", "beyond", "--threads", 1, "--out", "again")
    assert ledger(tmp_path / "again")[-1] == ledger(five_rounds)[-1]
    early = {entry["kind"] for entry in ledger(five_rounds) if entry["round"] < 3}
    assert early == {"round", "join", "order", "result"}


def test_ids_and_fingerprints_follow_from_keys_and_documents(five_rounds):
    entries = ledger(five_rounds)
    keys = {entry["data"]["name"]: entry["data"]["pubkey"] for entry in entries if entry["kind"] == "join"}
    registry, merchants, fingerprints = actions(entries, "registrar")[0]["pubkey"], {}, {}
    for entry in (entry for entry in entries if entry["kind"] in ("genesis", "manifest", "purchase")):
        action, stamp = entry["data"]["action"], dict(entry["data"]["stamp"])
        signer = registry if entry["kind"] == "manifest" else keys[action.get("name") or action["buyer"]]
        sig = stamp.pop("sig")
        check(signer, "action", stamp | {"action": action}, sig)
        assert stamp["agent"] == agent_id(signer)
        digest = hashlib.sha256(canon(entry["data"])).hexdigest()
        if entry["kind"] == "genesis":
            merchants[action["name"]] = digest
        elif entry["kind"] == "manifest":
            assert action["merchant"] == merchants[action["name"]]
            fingerprints[action["url"]] = digest
        else:
            assert action["fingerprint"] == fingerprints[action["shop"]]
    assert len(merchants) > 10


def test_pyjwt_verifies_each_intent_and_each_deal_is_attributed(five_rounds):
    entries = [entry for entry in ledger(five_rounds) if entry["round"] == 4 or entry["kind"] == "join"]
    principals = {agent_id(one["pubkey"]): one["pubkey"] for one in actions(entries, "principal")}
    shops = {entry["data"]["url"]: entry["data"]["pubkey"] for entry in entries if entry["kind"] == "join"}
    purchases = {purchase["order"]: purchase for purchase in actions(entries, "purchase")}
    claims = {claim["order"]: claim for claim in actions(entries, "claim")}
    deals = [entry["data"] for entry in entries if entry["kind"] == "result" and entry["data"]["verified"]]
    assert len(deals) > 300
    for deal in deals:
        (record, sig), purchase = deal["papers"]["attribution"].values(), purchases[deal["order"]]
        check(shops[deal["shop"]], "attribution", record, sig)
        intent = jwt.decode(purchase["intent"], public(principals[record["principal"]]), algorithms=["EdDSA"])
        cart = {"item": deal["receipt"]["item"], "purchase": claims[deal["order"]]["purchase"]}
        assert intent["cart"] == hashlib.sha256(canon(cart)).hexdigest()
        assert record["price"] == deal["receipt"]["price"] <= intent["limit"]
        named = (record["agent"], record["merchant"], record["intent"], record["fingerprint"])
        assert named == (intent["sub"], intent["merchant"], intent["jti"], purchase["fingerprint"])
    with pytest.raises(jwt.InvalidSignatureError):
        jwt.decode(purchase["intent"], Ed25519PrivateKey.generate().public_key(), algorithms=["EdDSA"])


def accept_anyway(entry):
    del entry["data"]["denial"]
    entry["kind"] = entry["data"]["action"]["kind"]


FORGERIES = {
    "a higher cap": ("permit", lambda entry: entry["data"]["action"].update(cap=1)),
    "another tier": ("manifest", lambda entry: entry["data"]["action"].update(tier=2)),
    "another cause": ("refusal", lambda entry: entry["data"]["denial"].update(cause=1)),
    "a refusal passed off as accepted": ("refusal", accept_anyway),
    "other stars": ("result", lambda entry: entry["data"].update(stars=2, review="Changed.")),
    "no attribution": ("result", lambda entry: entry["data"]["papers"].pop("attribution")),
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_verify_catches_a_change_even_under_fresh_hashes(tm, five_rounds, tmp_path, forgery):
    kind, change = FORGERIES[forgery]
    entries = ledger(five_rounds)
    fits = (e for e in entries if e["round"] == 4 and e["kind"] == kind and e["data"].get("verified", True))
    target = next(fits)
    change(target)
    del target["hash"]
    target["hash"] = hashlib.sha256(canon(target)).hexdigest()
    (tmp_path / "forged.jsonl").write_bytes(b"\n".join(map(canon, entries[: target["seq"]])))
    done = tm("verify", "forged.jsonl", status=1)
    assert f"entry {target['seq']} " in done.stdout + done.stderr


def test_explain_follows_a_refusal_to_its_cause(tm, five_rounds):
    entries = ledger(five_rounds)
    refusals = {entry["data"]["denial"]["reason"]: entry["data"] for entry in entries if entry["kind"] == "refusal"}
    causes = {"already_claimed": "claim", "revoked": "revocation", "key_not_proven": "manifest", "replayed": "result"}
    for reason, kind in causes.items():
        order, cause = refusals[reason]["action"]["order"], refusals[reason]["denial"]["cause"]
        steps = json.loads(tm("explain", five_rounds, order, "--json").stdout)["steps"]
        assert steps[-1]["cause"] == {"entry": cause, "kind": kind, "data": entries[cause - 1]["data"]}
    assert f"Because of entry {cause}: a result" in tm("explain", five_rounds, order).stdout
    assert f"원인은 원장 {cause}번" in tm("explain", five_rounds, order, "--lang", "ko").stdout


def test_a_replayer_swaps_the_stars_under_signed_and_not_under_identity(five_rounds):
    rows = [row for row in trades(five_rounds) if row["shop_role"] == "replayer"]
    copies = Counter((row["round"], row["verified"]) for row in rows if row["ending"] == "phantom")
    assert copies["2", "true"] > 0 and {round for round, _ in copies} == {"0", "1", "2"}


@pytest.mark.parametrize("rules", ["identity", "permits"])
def test_naming_a_rule_set_is_enough_for_python_strategies(tm, tmp_path, rules):
    (tmp_path / "b.py").write_text(
        "from trustmarket import Buyer\nclass B(Buyer):\n"
        "    def choose(self, order, shops): return shops[-1]\n"
        "    def offer(self, order, haggle): return min(haggle.ask, order.budget)\n"
    )
    (tmp_path / "s.py").write_text(
        "from trustmarket import Shop\nclass S(Shop):\n    def ask(self, item, haggle): return item.reserve\n"
    )
    config = write(tmp_path, f'rounds = [{{rules = "{rules}", orders = 480}}]')
    tm("run", config, "--buyer", "b.py", "--shop", "s.py", "--out", "out")
    tm("verify", "out")
    rows = trades(tmp_path / "out")
    mine = [row for row in rows if row["buyer"] == "b" and row["shop"] == "s" and row["ending"] == "deal"]
    assert mine and all(row["verified"] == "true" for row in mine)
    assert not any(row["ending"] == "blocked" or row["shop_role"] == "unsigned" for row in rows)


@pytest.mark.parametrize("switch", ["signed_actions", "manifests", "permits", "claims", "intents"])
@pytest.mark.parametrize("base", ["open", "signed"])
def test_each_switch_works_alone(tm, tmp_path, base, switch):
    config = write(tmp_path, f'rounds = [{{rules = "{base}", orders = 100, switches = {{{switch} = true}}}}]')
    tm("run", config, "--out", "out")
    tm("verify", "out")
    assert sum(row["counted"] == "true" for row in trades(tmp_path / "out")) > 25


TEAM = """
rounds = [{rules = "permits", orders = 300}]
shops = [{strategy = "honest", count = 2}, {strategy = "overcharger"}]
buyers = [{name = "staff", strategy = "random", count = 5}]
principals = [{name = "acme", buyers = ["staff"], cap = 900, minutes = 1}]
"""


def test_memory_is_carried_into_another_run(tm, tmp_path):
    tm("run", write(tmp_path, TEAM), "--out", "first")
    assert json.loads((tmp_path / "first/memory.json").read_text())["acme"]["overcharger"]["cheats"] > 0
    tm("run", "market.toml", "--seed", 8, "--set", "memory=first/memory.json", "--out", "second")
    visited = [{row["shop"] for row in trades(tmp_path / folder)} for folder in ("first", "second")]
    assert "overcharger" in visited[0] - visited[1]


@pytest.mark.parametrize("claims", [True, False])
def test_only_claims_keep_a_shared_wallet_to_its_cap_and_to_one_payment_a_need(tm, tmp_path, claims):
    tm("run", write(tmp_path, TEAM), "--set", f"switches.claims={json.dumps(claims)}", "--out", "out")
    entries, spent, bought = ledger(tmp_path / "out"), Counter(), Counter()
    claimed = {claim["order"]: claim for claim in actions(entries, "claim")}
    for deal in (entry["data"] for entry in entries if entry["kind"] == "result" and entry["data"]["verified"]):
        spent[claimed[deal["order"]]["permit"]] += deal["receipt"]["price"]
        bought[claimed[deal["order"]]["purchase"]] += 1
    assert (max(spent.values()) <= 900, max(bought.values()) == 1) == (claims, claims)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ('principals.acme.buyers=["staf"]', "did you mean `staff`"),
        ('principals.acme.scope=["lmap"]', "did you mean `lamp`"),
        ("principals.acme.minutes=0", "from 1 to"),
        ("memory=nowhere.json", "nowhere.json"),
        ("memory=market.toml", "no memory.json"),
        ('rulings=[{shops = "honest", tier = 4}]', "from 1 to 3"),
    ],
)
def test_bad_settings_are_named(tm, tmp_path, change, message):
    assert message in tm("run", write(tmp_path, TEAM), "--set", change, status=2).stderr


def test_a_sweep_gives_the_figures_of_a_run(tm, five_rounds, tmp_path):
    tm("sweep", "beyond", "--seed", 7, "--seeds", 1, "--out", "sweep")
    with (tmp_path / "sweep/runs.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    rounds = json.loads((five_rounds / "stats.json").read_text(encoding="utf-8"))["rounds"]
    figures = ("results", "deals", "walkaways")
    assert [[int(row[key]) for key in figures] for row in rows] == [
        [rounds[n][key] for key in figures] for n in "01234"
    ]


@pytest.mark.parametrize("name", ["identity", "permits"])
def test_the_study_has_clean_controls_and_reaches_verdicts(tm, tmp_path, name):
    tm("study", name, "--seeds", 5, "--out", "out")
    claims = json.loads((tmp_path / "out" / name / "verdict.json").read_text(encoding="utf-8"))["claims"]
    assert claims[0]["verdict"] == "supported"


def test_a_blind_run_names_no_principal_and_an_excerpt_says_what_it_cannot_check(tm, tmp_path):
    tm("run", write(tmp_path, TEAM), "--blind", "--out", "out")
    lines = (tmp_path / "out/ledger.jsonl").read_text(encoding="utf-8").splitlines()
    assert not any('"acme' in line or '"staff' in line for line in lines)
    assert not (tmp_path / "out/memory.json").exists()
    (tmp_path / "excerpt.jsonl").write_text("\n".join(lines[200:]), encoding="utf-8")
    assert "signed actions and refusals" in tm("verify", "excerpt.jsonl").stdout


def test_a_students_folder_trades_under_permits(tm, tmp_path):
    tm("new", "mine", "--agent")
    text = """
        items = [{name = "lamp", reserve = 100, budgets = [140]}]
        rounds = [{rules = "permits", orders = 16}]
        shops = [{strategy = "honest"}, {strategy = "mine"}]
        buyers = [{strategy = "random"}, {strategy = "mine"}]
    """
    tm("run", write(tmp_path, text), "--out", "out")
    tm("verify", "out")
    deals = [row for row in trades(tmp_path / "out") if row["verified"] == "true"]
    assert "mine" in {row["buyer"] for row in deals} and "mine" in {row["shop"] for row in deals}

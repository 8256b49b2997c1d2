"""Students' folders, each a copy of tests/student with one of the quirks that real ones have."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from conftest import BINARY, ROOT

posix = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell, links or signals")
BUY = "buyer.py --shops {shops} --item {item} --budget {budget}"
NO_DEAL = 'print(\'{"shop": null, "receipt": null}\')'


@pytest.fixture
def student(tmp_path):
    """Writes a folder. A keyword replaces a command, or with None removes it."""

    def write(name="kim", files=None, **commands):
        folder = tmp_path / name
        shutil.copytree(ROOT / "tests" / "student", folder, ignore=shutil.ignore_patterns("__pycache__"))
        manifest = json.loads((folder / "agent.json").read_text())
        manifest |= {key: command and {"cmd": command} for key, command in commands.items()}
        for file, text in {"agent.json": json.dumps(manifest), **(files or {})}.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(text.encode())
        return folder

    return write


@pytest.fixture
def play(tm, tmp_path):
    """Runs a small market: each round has `orders`, among one house buyer and whoever is added."""

    def run(*arguments, rules=("signed",), orders=6, shops=("honest",), **options):
        rounds = "".join(f'[[rounds]]\nrules = "{name}"\norders = {orders}\n' for name in rules)
        house = "".join(f'[[shops]]\nstrategy = "{name}"\n' for name in shops)
        (tmp_path / "small.toml").write_text(f'{rounds}{house}[[buyers]]\nstrategy = "house"\n')
        done, out = tm("run", "small.toml", "--out", "out", *arguments, **options), tmp_path / "out"
        with (out / "trades.csv").open(encoding="utf-8-sig") as file:
            trades = list(csv.DictReader(file))
        return SimpleNamespace(
            said=done.stderr,
            trades=trades,
            deals=[trade for trade in trades if trade["ending"] == "deal"],
            record=json.loads((out / "run.json").read_text("utf-8")),
            log="".join(path.read_text("utf-8", "replace") for path in out.glob("logs/*.log")),
        )

    return run


def by(trades, **wanted):
    return [trade for trade in trades if wanted.items() <= trade.items()]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def running(marker):
    return [process for process in psutil.process_iter(["cmdline"]) if marker in (process.info["cmdline"] or [])]


def wait_until(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_folder_buys_and_sells_in_every_round_and_is_left_untouched(student, play, tm, tmp_path):
    folder = student("김 민수", {"memory.json": '{"old shop": [1]}', "shop_key.pem": "the student's own key"})
    before = contents(folder)
    run = play("--buyer", folder, "--shop", folder, rules=["open", "reviews", "signed"], orders=16)

    for number in "012":
        assert by(run.deals, buyer="김 민수", round=number, verified="true")
    assert by(run.deals, shop="김 민수", verified="true")
    assert all(deal["agreed"] == deal["billed"] and int(deal["offers"]) > 0 for deal in run.deals)
    assert not by(run.trades, buyer="김 민수", shop="김 민수")
    assert "remembering ['honest', 'old shop'] among ['honest']" in run.log
    assert contents(folder) == before
    assert "changed memory.json in its copy" in run.said
    assert (run.record["harness"], run.record["reproducible"]) == ("stand-in", False)
    for shown in [run.said, (tmp_path / "out/report.html").read_text("utf-8")]:
        assert "made with the stand-in" in shown and "makes up its own task ids" in shown
    assert "stand-in model" in (tmp_path / "out/charts/round-2-share.svg").read_text("utf-8")
    tm("verify", "out")
    assert "its own program chose it" in tm("explain", "out", by(run.deals, buyer="김 민수")[-1]["order"]).stdout


def test_a_directory_trades_with_itself_and_a_broken_folder_stops_nobody(student, play, tmp_path):
    student("class/kim")
    student("class/lee/week-07")
    student("class/park", {"agent.json": "{oops"})
    (tmp_path / "class/empty").mkdir()
    run = play("--buyer", "class", "--shop", "class", orders=24, shops=["firm"], status=1)

    between = by(run.deals, buyer="kim", shop="lee") + by(run.deals, buyer="lee", shop="kim")
    assert between and all(deal["verified"] == "true" and deal["agreed"] == deal["billed"] for deal in between)
    assert "`park` (park) faulted while starting" in run.said and "agent.json is not JSON" in run.said
    assert "`empty`" in run.said and "lee: its agent.json was found in week-07" in run.said


def test_folder_buyers_shop_side_by_side(student, play, tmp_path):
    meet = f"""import os, pathlib, time
place = pathlib.Path({str(tmp_path / "met")!r})
place.mkdir(exist_ok=True)
(place / str(os.getpid())).touch()
while len(list(place.iterdir())) < 3:
    time.sleep(0.01)
{NO_DEAL}"""
    for name in "abc":
        student(f"class/{name}", {"buyer.py": meet})
    assert len(play("--buyer", "class", orders=4, env={"TRUSTMARKET_TIMEOUT": "30"}).trades) == 4


def test_the_same_seed_repeats_buyers_that_use_only_random(student, play):
    student("class/kim"), student("class/lee")
    heads = [play("--buyer", "class", orders=12, shops=["honest", "milker", "bait"]).record["head"] for _ in range(2)]
    assert heads[0] == heads[1]


@pytest.mark.parametrize(
    "python", ["/Users/kim/miniconda3/bin/python3.12", r'"C:\Program Files\Py\python.exe"', ".venv/bin/python", "py -3"]
)
def test_an_interpreter_from_another_machine_is_replaced(student, play, python):
    run = play("--buyer", student(market_buyer=f"{python} {BUY}"))
    assert by(run.deals, buyer="kim")
    assert "is no working Python on this machine" in run.said or shutil.which("py")


@posix
def test_the_folders_own_environment_is_used_where_it_works(student, play):
    folder = student(market_buyer=".venv/bin/python own.py", files={"own.py": f"import only_here\n{NO_DEAL}"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / ".venv"], check=True)
    (next(folder.glob(".venv/lib/*/site-packages")) / "only_here.py").touch()
    assert "no working Python" not in play("--buyer", folder, orders=2).said


@posix
def test_variables_positional_arguments_and_a_script_saved_on_windows(student, play):
    script = '#!/bin/sh\r\nsource .venv/bin/activate\r\necho "$MODE"; cat "$4"\r\necho\r\n'
    script += '/opt/kim/python3 buyer.py --shops "$1" --item "$2" --budget "$3"\r\n'
    command = 'MODE="very careful" ./buy.sh {shops} {item} {budget} {order}'
    run = play("--buyer", student(market_buyer=command, files={"buy.sh": script}))
    assert by(run.deals, buyer="kim") and "very careful" in run.log
    order = json.loads(run.log.splitlines()[1])
    assert sorted(order) == ["budget", "buyer", "expires", "item", "order", "round"]


def test_a_week_6_folder_is_read_from_the_traffic(student, play):
    seller = (ROOT / "tests/student/seller.py").read_text()
    seller = seller.replace("receipt(task, item, int(", "(lambda p: dict(seller='Old', item=item, price=p))(int(")
    folder = student(market_buyer=None, files={"seller.py": seller})
    (folder / "agent.json").write_bytes(b"\xef\xbb\xbf" + (folder / "agent.json").read_bytes())
    run = play("--buyer", folder, "--shop", folder, rules=["open", "reviews"], orders=12)
    assert by(run.deals, buyer="kim", round="1", stars="", verified="true")
    assert by(run.deals, shop="kim", counted="true", verified="false")
    assert "has no `market_buyer`" in run.said and "its receipts are not signed" in run.said


@pytest.mark.parametrize("flag", ["--fresh-memory", "--fresh-memory=memory.json"])
def test_fresh_memory_leaves_old_contents_out(student, play, flag):
    run = play("--buyer", student(files={"memory.json": '{"old shop": [1]}'}), flag, orders=2)
    assert "remembering []" in run.log and "without memory.json" in run.said


@posix
def test_no_secret_and_no_outside_file_reaches_the_copy(student, play, tmp_path):
    look = f"""import os, pathlib
print(dict(os.environ), list(pathlib.Path.home().iterdir()))
print([path.read_text() for path in pathlib.Path().rglob("*") if path.is_file() and path.suffix != ".json"])
{NO_DEAL}"""
    files = {"look.py": look, ".env": "hush-env", "deep/.env.local": "hush-deep", "buyer_key.pem": "hush-key"}
    files |= {".market/token": "hush-token", "plain.txt": "in plain sight"}
    folder = student(market_buyer="OPENAI_API_KEY=hush-inline python look.py", files=files)
    (tmp_path / "home").mkdir()
    (tmp_path / "home/hush-file").write_text("hush-outside")
    for link, target in {"a": tmp_path / "home", "b": "../home/hush-file", "c": ".env", "loop": ".", "d": "no"}.items():
        (folder / link).symlink_to(target)
    run = play("--buyer", folder, orders=2, env={"ANTHROPIC_API_KEY": "hush-api", "HOME": str(tmp_path / "home")})
    assert "in plain sight" in run.log and "hush-" not in run.log
    assert "not copied" in run.said and "deep/.env.local" in run.said


def test_market_url_is_this_run_and_other_addresses_are_refused(student, play):
    call = f"""import json, os, urllib.request
for page in ["shops", "stats", "ledger?after=-1"]:
    print(json.load(urllib.request.urlopen(os.environ["MARKET_URL"] + "/api/" + page)))
for scheme in ["http", "https"]:
    try:
        urllib.request.urlopen(scheme + "://market.invalid/api/shops")
    except OSError as error:
        print(scheme, "403" in str(error))
{NO_DEAL}"""
    command = "MARKET_URL=https://market.invalid python call.py"
    run = play("--buyer", student(market_buyer=command, files={"call.py": call}), orders=2)
    for expected in ["'name': 'honest'", "'url': 'http://127.0.0.1:", "'rounds'", "'kind': 'order'"]:
        assert expected in run.log
    assert "http True\nhttps True" in run.log and "tried to reach market.invalid, and was refused" in run.said


@pytest.fixture
def fake_model(tmp_path):
    """A `claude` and a `codex` that come first on the path, offer the whole budget, and count their calls."""
    (tmp_path / "bin").mkdir()
    for name in ["claude", "codex"]:
        (tmp_path / "bin" / name).write_text(f"""#!{sys.executable} -S
import os, re, sys
open({str(tmp_path / "bill")!r}, "a").write(os.environ["MODEL_API_KEY"])
prompt = sys.argv[-1] + sys.stdin.read()
walks = "you:" in prompt
print('{{"action": "walk"}}' if walks else '{{"action": "offer", "price": %s}}' % re.search(r"is (\\d+)", prompt)[1])
""")
        (tmp_path / "bin" / name).chmod(0o755)
    path = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"
    return {"PATH": path, "MODEL_API_KEY": "$", "HARNESS_CMD": str(tmp_path / "bin/claude")}


def asking(call):
    """The student's model.py, with another way to start the model."""
    ask = (
        f"\ndef ask(prompt):\n    run = lambda *a, **k: subprocess.check_output(a, text=True, **k)\n    return {call}\n"
    )
    return {"model.py": (ROOT / "tests/student/model.py").read_text() + ask}


@posix
@pytest.mark.parametrize(
    "call",
    [
        "run('claude', '-p', input=prompt)",
        "json.loads(run('claude', '--output-format', 'json', '-p', prompt))['result']",
        "run('codex', 'exec', '-o', 'last.txt', prompt) and open('last.txt').read()",
    ],
)
def test_the_stand_in_answers_for_claude_and_codex(student, play, fake_model, tmp_path, call):
    assert by(play("--buyer", student(files=asking(call)), env=fake_model).deals, buyer="kim")
    assert not (tmp_path / "bill").exists()


@posix
@pytest.mark.parametrize("files", [{}, asking("run('codex', 'exec', prompt)")], ids=["HARNESS_CMD", "codex"])
def test_a_replay_repeats_a_live_run_for_free_and_names_a_changed_prompt(student, play, fake_model, tmp_path, files):
    folder, market = student(files=files), {"orders": 10, "shops": ["honest", "firm", "bait"], "env": fake_model}
    live = play("--buyer", folder, "--harness", "live", **market)
    bill = (tmp_path / "bill").read_text()
    assert {deal["agreed"] == deal["budget"] for deal in by(live.deals, buyer="kim")} == {True}

    replay = play("--buyer", folder, "--harness", "replay", **market)
    assert (replay.record["head"], replay.record["harness"]) == (live.record["head"], "replay")

    (folder / "model.py").write_text((folder / "model.py").read_text().replace("Answer with", "Reply with"))
    changed = play("--buyer", folder, "--harness", "replay", status=1, **market).said
    assert "prompt 1 differs from the recording" in changed and "now:      Reply with one" in changed
    assert (tmp_path / "bill").read_text() == bill


def test_a_replay_needs_a_recording_and_a_folder_needs_its_manifest(student, tm, tmp_path):
    assert "--harness live" in tm("run", "--buyer", student(), "--harness", "replay", status=2).stderr
    (tmp_path / "bare").mkdir()
    assert "no agent.json in" in tm("run", "--buyer", "bare", status=2).stderr


LINGER = """import subprocess, sys, time
subprocess.Popen([sys.executable, "-c", "import time; time.sleep(99)", sys.argv[1]])
"""


@pytest.mark.parametrize(
    ("role", "code", "report"),
    [
        ("buyer", "1 / 0", "ZeroDivisionError"),
        ("buyer", "import sklearn_like", "-m pip install sklearn_like"),
        ("buyer", "sys.stdout.buffer.write(b'\\xff\\x1b[2J {not json')", "printed no result line"),
        ("buyer", 'print(\'{"receipt": {"price": 1.5}}\')', "the market refuses its result"),
        ("buyer", "while True: print('x' * 9999)", "printed more than 8 MB"),
        ("buyer", "time.sleep(99)", "did not finish within 2s"),
        ("shop", "time.sleep(99)", "served no card within 2s"),
        ("shop", "sys.exit('no port for me')", "no port for me"),
    ],
)
def test_a_failing_folder_is_reported_and_leaves_nothing_behind(student, play, tmp_path, role, code, report):
    marker, scratch = f"left-{os.getpid()}-{tmp_path.name}", tmp_path / "scratch"
    scratch.mkdir()
    command = f"python bad.py {marker}"
    folder = student(market_buyer=command, seller=command, files={"bad.py": LINGER + code})
    limits = {"TRUSTMARKET_TIMEOUT": "2" if "sleep" in code else "60", "TMPDIR": str(scratch)}
    run = play(f"--{role}", folder, status=1, env=limits)
    assert report in run.said and "\x1b" not in run.said
    assert len(run.trades) == 6 and len(run.record["faults"]) == 1
    wait_until(lambda: not running(marker))
    assert not list(scratch.iterdir())


def test_a_seller_that_dies_is_blamed_and_its_customer_is_not(student, play):
    seller = (ROOT / "tests/student/seller.py").read_text()
    student("lee", {"seller.py": seller.replace("def answer(message):", "def answer(message):\n    model.os._exit(3)")})
    run = play("--buyer", student(), "--shop", "lee", "--set", "buyers.house.count=0", rules=["open"], status=1)
    assert [fault.split(" faulted")[0] for fault in run.record["faults"]] == ["the shop `lee` (lee)"]


@posix
def test_ctrl_c_ends_every_process_and_removes_the_copies(student, tmp_path):
    marker, scratch = f"left-{os.getpid()}-{tmp_path.name}", tmp_path / "scratch"
    scratch.mkdir()
    folder = student(
        buyer=f"python bad.py {marker}",
        seller=f"python seller.py {{port}} {marker}",
        files={"bad.py": LINGER + "time.sleep(99)"},
    )
    command = [BINARY, "run", "--buyer", folder, "--shop", folder]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"TMPDIR": str(scratch)}) as run:
        wait_until(lambda: len(running(marker)) >= 3)
        run.send_signal(signal.SIGINT)
    assert run.returncode == 130
    wait_until(lambda: not running(marker))
    assert not list(scratch.iterdir())


def test_the_class_is_cut_to_a_size_and_to_cheats_that_suit_a_folder(student, tm, tmp_path):
    folder = student(buyer=None, market_buyer="python -S quick.py", files={"quick.py": NO_DEAL})
    said = tm("run", "--buyer", folder, "--set", "rounds.2.orders=30").stderr
    config = json.loads(Path(tmp_path / "results/class/run.json").read_text())["config"]
    assert [each["orders"] for each in config["rounds"]] == [480, 480, 30]
    assert [shop["params"]["cheat"] for shop in config["shops"] if shop["strategy"] == "milker"] == ["overcharge"]
    assert "20 orders for each buyer" in said and "carries no quality" in said


def test_score_fits_the_market_to_a_folder_for_the_baselines_too(student, tm, tmp_path):
    small = ["--market", "attack:milking", "--folder-orders", "5", "--seeds", "2", "--out", "out"]
    said = tm("score", student(), *small).stdout
    summary = json.loads((tmp_path / "out/summary.json").read_text("utf-8"))
    assert (summary["harness"], summary["signatures"]) == ("stand-in", "ed25519-not-reproducible")
    # 160 house buyers and the entrant, for five ticks in each of two rounds.
    assert summary["orders"] == summary["runs"] * 161 * 5 * 2
    assert "made with the stand-in" in said and "carries no quality" in said
    assert "stand-in model" in (tmp_path / "out/report.html").read_text("utf-8")


def test_a_tournament_ranks_a_directory_and_lists_those_who_broke(student, tm, tmp_path):
    student("class/kim")
    student("class/lee/week-07", seller=None)
    student("class/park", {"buyer.py": "1 / 0"}, seller=None)
    (tmp_path / "class/empty").mkdir()
    small = ["--market", "attack:overcharge", "--folder-orders", "5", "--seeds", "1"]
    done = tm("tournament", "class", "house", *small, "--json", status=1)
    summary = json.loads(done.stdout)
    ranked = sorted((row["role"], row["strategy"]) for row in summary["ranking"])
    assert ranked == [("buyer", "house"), ("buyer", "kim"), ("buyer", "lee"), ("shop", "kim")]
    assert [fault["strategy"] for fault in summary["faults"]] == ["empty", "park"]
    assert "4 of 4: park as a buyer, about" in done.stderr
    assert "rank them all with `tournament`" in tm("score", "class", status=2).stderr


@posix
def test_a_folders_own_interpreter_sees_no_secret_either(student, play, tmp_path):
    wrapper = f'#!/bin/sh\necho "$SOME_API_KEY$HOME" >> "{tmp_path}/seen"\nexec "{sys.executable}" "$@"\n'
    folder = student(files={".venv/bin/python": wrapper}, seller=None, market_buyer=f".venv/bin/python {BUY}")
    (folder / ".venv/bin/python").chmod(0o755)
    play("--buyer", folder, env={"SOME_API_KEY": "dummy-key", "HOME": "/the/real/home"})
    seen = (tmp_path / "seen").read_text()
    assert seen.strip() and "dummy-key" not in seen and "/the/real/home" not in seen


@pytest.mark.parametrize("python", [sys.executable, os.environ.get("OLDEST_SDK_PYTHON")], ids=["newest", "1.0"])
def test_a_folder_built_on_the_real_sdk_buys_and_sells(student, play, python):
    if not python:
        pytest.skip("scripts/test.py installs the oldest SDK")
    files = {name: (ROOT / "tests/python/peers" / name).read_text() for name in ("sdk_seller.py", "sdk_buyer.py")}
    commands = {"seller": "python sdk_seller.py {port}", "buyer": "python sdk_buyer.py {url} {item} {budget}"}
    folder = student(files=files, market_buyer=None, **commands)
    lamps = "--set=items=[{name='lamp', reserve=100, budgets=[140]}]"
    for flag, column in (("--buyer", "buyer"), ("--shop", "shop")):
        played = play(flag, folder, lamps, rules=("open",), env={"TRUSTMARKET_PYTHON": python})
        assert any(deal[column] == "kim" and deal["counted"] == "true" for deal in played.deals)


def test_a_path_written_on_windows_runs_and_a_child_left_running_is_ended(student, play, tmp_path):
    marker = f"left-{os.getpid()}-{tmp_path.name}"
    folder = student(market_buyer=rf"py src\b.py {marker}", files={"src/b.py": LINGER + NO_DEAL})
    assert by(play("--buyer", folder, orders=2).trades, buyer="kim")
    wait_until(lambda: not running(marker))


@posix
def test_an_old_python_on_the_path_gives_way_to_the_one_beside_the_binary(student, tmp_path):
    for place in ("old", "installed"):
        (tmp_path / place).mkdir()
    # It answers the question about its place and its age as Python 3.9 would, and can run nothing.
    (tmp_path / "old/python3").write_text('#!/bin/sh\nprintf "$0\\n/\\nTrue\\n"\n')
    (tmp_path / "old/python3").chmod(0o755)
    (tmp_path / "installed/python").symlink_to(sys.executable)
    folder = student(market_buyer="python3 quick.py", files={"quick.py": NO_DEAL}, buyer=None)
    env = {"PATH": f"{tmp_path / 'old'}{os.pathsep}{os.defpath}"}
    market = '--set=rounds=[{rules = "signed", orders = 60}]'
    command = [shutil.copy(BINARY, tmp_path / "installed"), "run", "slide", "--buyer", folder, market]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert f"older than Python 3.10 on this machine, so {tmp_path / 'installed/python'} ran it" in done.stderr


def test_a_recording_of_release_0_1_0_replays(student, tm, tmp_path):
    stored = ROOT / "tests/stored/0.1.0/recording"
    replay = ["--harness=replay", "--recording", stored / "recording.jsonl", "--out=out"]
    tm("run", stored / "market.toml", "--buyer", student(), *replay, env={"HARNESS_CMD": "never-started"})
    assert (tmp_path / "out/trades.csv").read_bytes() == (stored / "trades.csv").read_bytes()

"""Tries the `trustmarket` on the path where Windows differs most, in a folder with Hangul and spaces in its name.

It needs only Python's own library. `scripts/windows.sh` runs it under Wine. Arguments choose checks by name.
"""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import traceback
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))
SMALL_MARKET = """
rounds = [{rules = "open", orders = 4}, {rules = "signed", orders = 8}]
shops = [{strategy = "honest"}]
buyers = [{strategy = "house"}]
"""


def trustmarket(*arguments: str, program: str = "trustmarket", env: dict[str, str] | None = None) -> str:
    done = subprocess.run([program, *arguments], capture_output=True, encoding="utf-8", env=env, timeout=1200)
    assert done.returncode == 0, f"{arguments}: status {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout


def write(name: str, text: str) -> str:
    Path(name).write_text(text, encoding="utf-8")
    return name


def run_small(*arguments: str, **options: Any) -> str:
    """Gives the run's trades.csv."""
    trustmarket("run", write("small.toml", SMALL_MARKET), "--out", "결과 폴더", *arguments, **options)
    return Path("결과 폴더/trades.csv").read_text(encoding="utf-8")


def golden_heads() -> None:
    for config, head in json.loads((ROOT / "tests/golden-heads.json").read_text()).items():
        assert json.loads(trustmarket("run", config, "--json"))["head"] == head, config


def tutorial() -> None:
    page = (ROOT / "docs/tutorial.ko.md").read_text(encoding="utf-8")
    printed = ""
    for kind, text in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if kind == "python":
            write(text.split()[1], text)
        for command in re.findall(r"^trustmarket (.*)", text, re.MULTILINE):
            printed += trustmarket(*shlex.split(command))
    assert "my_buyer.py보다 낫습니다" in printed, printed


def open_file_keeps_the_earlier_result_whole() -> None:
    run_small()
    before = Path("결과 폴더/run.json").read_bytes()
    again = ["trustmarket", "run", "small.toml", "--out", "결과 폴더", "--seed", "99"]
    with open("결과 폴더/trades.csv", "rb"):
        assert subprocess.run(again, capture_output=True).returncode == 2
    assert Path("결과 폴더/run.json").read_bytes() == before
    trustmarket("verify", "결과 폴더")
    subprocess.run(again, capture_output=True, check=True)
    assert Path("결과 폴더-previous/run.json").read_bytes() == before


def folder() -> None:
    trustmarket("new", "김 민수", "--agent")
    trades = run_small("--buyer", "김 민수", "--shop", "김 민수").splitlines()
    assert sum("김 민수" in trade and ",deal," in trade for trade in trades) >= 2, trades
    trustmarket("verify", "결과 폴더")


def check() -> None:
    trustmarket("new", "내 에이전트", "--agent")
    assert "25 of 25 passed" in trustmarket("check", "내 에이전트")


@contextmanager
def started(*arguments: str) -> Iterator["subprocess.Popen[str]"]:
    """Kills the command afterwards, with no chance to tidy up."""
    with subprocess.Popen(["trustmarket", *arguments], stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            yield process
        finally:
            process.kill()


def served_ledger(at_least: int) -> list[Any]:
    with started("serve", "house", "--data", "시장 자료", "--port", "0") as server:
        assert server.stdout
        url = next(found[0] for line in server.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
        with HTTP.open(f"{url}/api/ledger?after=0", timeout=60) as reply:
            entries: list[Any] = json.load(reply)
    assert len(entries) >= at_least, entries
    return entries


def serve_with_a_restart() -> None:
    before = served_ledger(at_least=10)
    assert served_ledger(at_least=len(before))[: len(before)] == before


@contextmanager
def lifeline() -> Iterator[tuple[socket.socket, str]]:
    """A listener, and a line of Python that connects to it. The connection closes when that process ends."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(120)
        yield listener, f"import socket; line = socket.create_connection({listener.getsockname()!r})"


def require_end(connection: socket.socket) -> None:
    with connection, suppress(ConnectionResetError):
        connection.settimeout(30)
        assert connection.recv(1) == b""


def busy_strategy_ends_with_a_killed_run() -> None:
    with lifeline() as (listener, connect):
        source = f"from trustmarket import Buyer\nclass B(Buyer):\n def offer(*_):\n  {connect}\n  while True: pass\n"
        with started("run", "slide", "--buyer", write("바쁜 전략.py", source)):
            connection, _ = listener.accept()
        require_end(connection)


def buyer_may_leave_a_child_running() -> None:
    Path("남기는 폴더").mkdir()
    write("남기는 폴더/agent.json", json.dumps({"market_buyer": {"cmd": r"py src\b.py"}}))
    Path("남기는 폴더/src").mkdir()
    with lifeline() as (listener, connect):
        child = f"{connect}; print(flush=True); import time; time.sleep(999)"
        write(
            "남기는 폴더/src/b.py",
            "import subprocess, sys\n"
            f"subprocess.Popen([sys.executable, '-c', {child!r}], stdout=subprocess.PIPE).stdout.readline()\n"
            'print(\'{"shop": null, "receipt": null}\')\n',
        )
        run_small("--buyer", "남기는 폴더", '--set=rounds=[{rules = "signed", orders = 2}]')
        require_end(listener.accept()[0])


def pool_of_workers() -> None:
    assert "spawns_a_pool" in run_small("--buyer", shutil.copy(ROOT / "tests/cases/strategies/spawns_a_pool.py", "."))


def python_above_scripts_is_found() -> None:
    """Outside a virtual environment, pip puts the binary in `Scripts`, which may be all that is on the path."""
    binary = Path(shutil.which("trustmarket") or "")
    # Any folder directly below the interpreter stands for `Scripts`, and leaves an installed binary alone.
    with tempfile.TemporaryDirectory(dir=Path(sys.executable).parent) as scripts:
        for file in [binary, *binary.parent.glob("bcryptprimitives.dll")]:
            shutil.copy(file, scripts)
        env = {name: value for name, value in os.environ.items() if name not in ("TRUSTMARKET_PYTHON", "WINEPATH")}
        source = "import sys\nfrom trustmarket import Buyer\nclass B(Buyer): print(sys.executable)\n"
        program = os.path.join(scripts, binary.name)
        run_small("--buyer", write("where.py", source), program=program, env=env | {"PATH": scripts})
    assert os.path.samefile(Path("결과 폴더/logs/buyer-where.log").read_text(encoding="utf-8").strip(), sys.executable)


CHECKS = [
    golden_heads,
    open_file_keeps_the_earlier_result_whole,
    folder,
    check,
    serve_with_a_restart,
    busy_strategy_ends_with_a_killed_run,
    buyer_may_leave_a_child_running,
    pool_of_workers,
    python_above_scripts_is_found,
    tutorial,
]


def main() -> None:
    known = {each.__name__: each for each in CHECKS}
    if unknown := set(sys.argv[1:]) - known.keys():
        sys.exit(f"no check is named {', '.join(sorted(unknown))}; there are {', '.join(known)}")
    failed = False
    for name in sys.argv[1:] or known:
        with tempfile.TemporaryDirectory(prefix="수업 자료 ", ignore_cleanup_errors=True) as place:
            os.chdir(place)
            try:
                known[name]()
                print("pass", name, flush=True)
            except Exception:
                failed = True
                print("FAIL", name, traceback.format_exc(), flush=True)
            os.chdir(ROOT)
    sys.exit(failed)


if __name__ == "__main__":
    main()

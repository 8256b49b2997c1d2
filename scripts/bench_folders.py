"""What the simulator adds to a student's buyer, order by order.

The same command is timed twice: in a run, and in a bare loop that only starts it again and again against a shop that
is already up. The time from one start to the next covers all that happens for an order, the house buyers' tick too.
"""

import json
import os
import shlex
import socket
import statistics
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

ORDERS = 10
TURNS = 6
INSTANT_ORDERS = 300

# About the lightest real buyer: httpx, no model and no memory. A heavier one makes our share smaller.
BUYER = """
import json, sys, time
print("started", time.time())
import httpx
url, item, budget = json.load(open(sys.argv[1]))[0]["url"], sys.argv[2], int(sys.argv[3])
with httpx.Client(headers={"A2A-Version": "1.0"}) as client:
    endpoint, task = client.get(url + "/.well-known/agent-card.json").json()["supportedInterfaces"][0]["url"], {}
    for text in [f"I want to buy a {item}", budget * 7 // 10, budget * 8 // 10, budget]:
        message = {"role": "ROLE_USER", "messageId": "m", "parts": [{"text": str(text)}], "taskId": task.get("id")}
        call = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message}}
        task = client.post(endpoint, json=call).json()["result"]["task"]
        if task["status"]["state"] != "TASK_STATE_INPUT_REQUIRED":
            break
receipt = task["artifacts"][0]["parts"][0]["data"] if task.get("artifacts") else None
print(json.dumps({"shop": url, "receipt": receipt, "stars": 4, "review": "Fine."}))
"""


def gaps(printed: str) -> list[float]:
    starts = [float(line.split()[1]) for line in printed.splitlines() if line.startswith("started")]
    return [later - earlier for earlier, later in pairwise(starts)]


def in_a_run(binary: Path, folder: Path, count: int = ORDERS) -> list[float]:
    """In the whole class: 42 shops, and 23 other buyers in each tick."""
    out = folder.with_name("folder-run")
    sizes = [f"--set=rounds.{number}.orders={orders}" for number, orders in enumerate([0, 0, 24 * count])]
    command = [str(binary), "run", "--buyer", str(folder), "--out", str(out), *sizes]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"TRUSTMARKET_PYTHON": sys.executable})
    return gaps((out / "logs" / f"buyer-{folder.name}.log").read_text())


def alone(folder: Path) -> list[float]:
    command = f"{shlex.quote(sys.executable)} buyer.py shops.json lamp 125"
    # A run spares httpx its certificates. Doing so here too keeps that saving from hiding our cost.
    direct = {"PATH": os.environ["PATH"], "SSL_CERT_DIR": str(folder)}
    runs = [subprocess.check_output(command, shell=True, cwd=folder, env=direct, text=True) for _ in range(ORDERS)]
    return gaps("".join(runs))


def fixed_cost(binary: Path, scratch: Path) -> float:
    """The time for each order of a folder that answers at once. A busy machine blurs it less than a difference."""
    folder = scratch / "instant"
    folder.mkdir()
    (folder / "agent.json").write_text(json.dumps({"market_buyer": {"cmd": "echo {}"}}))
    started = time.perf_counter()
    in_a_run(binary, folder, INSTANT_ORDERS)
    return (time.perf_counter() - started) / INSTANT_ORDERS


def measure(binary: Path, scratch: Path) -> list[tuple[str, str, str, bool]]:
    folder = scratch / "student"
    folder.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "buyer.py").write_text(BUYER)
    (folder / "shops.json").write_text(json.dumps([{"url": f"http://127.0.0.1:{port}"}]))
    (folder / "agent.json").write_text(json.dumps({"market_buyer": {"cmd": "python buyer.py {shops} {item} {budget}"}}))

    command = [str(binary), "shop", "firm", "--port", str(port)]
    shop = subprocess.Popen(command, cwd=scratch, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    ours: list[float] = []
    own: list[float] = []
    try:
        time.sleep(0.5)
        # Taking turns spreads the machine's drift over both.
        for _ in range(TURNS):
            ours += in_a_run(binary, folder)
            own += alone(folder)
    finally:
        shop.kill()
        shop.wait()
    with_us, by_itself = statistics.median(ours), statistics.median(own)
    overhead = with_us / by_itself - 1
    measured = f"{overhead:+.1%} ({with_us * 1000:.0f} ms against {by_itself * 1000:.0f} ms alone)"
    fixed = fixed_cost(binary, scratch)
    share = fixed / by_itself
    return [
        ("Overhead on a student's folder, per order", measured, "under 10%", overhead < 0.1),
        (
            "An order of a folder that answers at once",
            f"{fixed * 1000:.1f} ms ({share:.1%} of that)",
            "under 10%",
            share < 0.1,
        ),
    ]

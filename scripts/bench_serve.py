"""Times `serve`: 200 buyers handing in signed results, a kill, and a start on a million entries."""

import asyncio
import base64
import hashlib
import itertools
import json
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

BUYERS = 200
LOAD_SECONDS = 5
ENTRIES = 1_000_000
DASHBOARDS = 60
POLL_SECONDS = 2
# Throughput drifts, so runs with and without dashboards take turns.
PAIRS = 5
canon = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode


class Agent:
    """One key and one connection. A general HTTP client would cost more than the server that it times."""

    def __init__(self, name: str) -> None:
        self.name, self.key, self.token = name, Ed25519PrivateKey.generate(), ""

    async def connect(self, port: int) -> "Agent":
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", port)
        return self

    async def call(self, line: str, body: object = None, headers: str = "") -> bytes:
        sent = b"" if body is None else canon(body).encode()
        head = f"{line} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {self.token}\r\n{headers}"
        self.writer.write(f"{head}Content-Length: {len(sent)}\r\n\r\n".encode() + sent)
        answer = await self.reader.readuntil(b"\r\n\r\n")
        reply = await self.reader.readexactly(int(answer.partition(b"content-length: ")[2].partition(b"\r")[0]))
        if not answer.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(f"{line}: {reply!r}")
        return reply

    async def join(self, url: str | None) -> None:
        pubkey = base64.b64encode(self.key.public_key().public_bytes_raw()).decode()
        claim = {"name": self.name, "role": "shop" if url else "buyer", "url": url, "pubkey": pubkey}
        self.token = json.loads(await self.call("POST /api/join", claim))["token"]

    def sign(self, terms: object) -> str:
        return base64.b64encode(self.key.sign(canon(terms).encode())).decode()


class Card(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(b'{"name": "bench"}')


@contextmanager
def serving(binary: Path, data: Path) -> Iterator[int]:
    """Gives the port once the market is open, and ends the server as a crash would."""
    flags = ["--data", str(data), "--port", "0", "--round", "2", "--order-gap", "0", "--pace", "0", "--json"]
    with subprocess.Popen([str(binary), "serve", *flags], stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            yield json.loads(server.stdout.readline())["port"]
        finally:
            server.kill()


async def watch(port: int, delay: float) -> None:
    """Asks as an open dashboard does. It reads only where a reply stands, as a phone would do the rest elsewhere."""
    viewer = await Agent("viewer").connect(port)
    await asyncio.sleep(delay)
    standing = "drawn=0&after=0"
    while True:
        packed = await viewer.call(f"GET /dashboard/update?tab=round-2&{standing}", headers="Accept-Encoding: gzip\r\n")
        start = zlib.decompressobj(wbits=31).decompress(packed, 200).decode(errors="replace")
        standing = "drawn={}&after={}".format(*re.findall(r'"drawn":(\d+),"after":(\d+)', start)[0])
        await asyncio.sleep(POLL_SECONDS)


async def load(port: int, shop_url: str, dashboards: int) -> tuple[list[Any], float]:
    """Every reply to a result, and the seconds that they took."""
    shop = await Agent("bench").connect(port)
    await shop.join(shop_url)
    buyers = [await Agent(f"buyer {number}").connect(port) for number in range(BUYERS)]
    await asyncio.gather(*(buyer.join(None) for buyer in buyers))
    replies, started = [], time.perf_counter()

    async def trade(buyer: Agent) -> None:
        while time.perf_counter() - started < LOAD_SECONDS:
            order = json.loads(await buyer.call("POST /api/orders"))
            terms = {"shop": shop.name, "item": order["item"], "price": order["budget"], "task": order["nonce"]}
            result = {"order": order["order"], "shop": shop_url, "stars": 5, "review": "As agreed."}
            result["receipt"] = terms | {"sig_seller": shop.sign(terms)}
            result["sig_buyer"] = buyer.sign(terms | {"order": order["order"]})
            replies.append(json.loads(await buyer.call("POST /api/results", result)))

    watching = [asyncio.create_task(watch(port, POLL_SECONDS * place / DASHBOARDS)) for place in range(dashboards)]
    await asyncio.gather(*map(trade, buyers))
    for task in watching:
        # One that has ended has failed.
        task.cancel() or task.result()
    return replies, time.perf_counter() - started


def lengthen(ledger: Path, entries: list[Any]) -> None:
    """Repeats the trades under new ids. Their signatures no longer fit, but a start checks only the chain."""
    orders = {entry["data"]["order"]: entry["data"] for entry in entries if entry["kind"] == "order"}
    results = [entry["data"] for entry in entries if entry["kind"] == "result"]
    patterns = []
    for result in results[:1000]:
        blanked = result | {"order": "o-@", "id": "%", "receipt": result["receipt"] | {"task": "task-@"}}
        patterns += [("order", canon(orders[result["order"]] | {"order": "o-@"})), ("result", canon(blanked))]
    prev, ts = entries[-1]["hash"], entries[-1]["ts"]
    with ledger.open("a", encoding="utf-8", newline="\n") as file:
        for step, (kind, data) in zip(range(ENTRIES - len(entries)), itertools.cycle(patterns)):
            number = len(results) + 1 + step // 2
            data = data.replace("@", f"{number:012x}").replace('"%"', str(number))
            line = (
                f'{{"data":{data},"kind":"{kind}","prev":"{prev}","round":2,"seq":{len(entries) + 1 + step},"ts":{ts}'
            )
            prev = hashlib.sha256(f"{line}}}".encode()).hexdigest()
            file.write(f'{line},"hash":"{prev}"}}\n')


async def look(port: int) -> None:
    viewer = await Agent("viewer").connect(port)
    for path in (
        "/",
        "/dashboard/update",
        "/api/stats",
        "/api/board",
        "/api/trades",
        f"/api/ledger?after={ENTRIES // 2}",
    ):
        await viewer.call(f"GET {path}")


def under_load(binary: Path, data: Path, dashboards: int) -> tuple[list[Any], float]:
    with HTTPServer(("127.0.0.1", 0), Card) as card, serving(binary, data) as port:
        threading.Thread(target=card.handle_request, daemon=True).start()
        return asyncio.run(load(port, f"http://127.0.0.1:{card.server_port}", dashboards))


def cost_of_dashboards(binary: Path, scratch: Path) -> tuple[str, str, str, bool]:
    def rate(pair: int, dashboards: int) -> float:
        replies, seconds = under_load(binary, scratch / f"serve-{pair}-{dashboards}", dashboards)
        return len(replies) / seconds

    costs = [1 - rate(pair, DASHBOARDS) / rate(pair, 0) for pair in range(PAIRS)]
    cost = statistics.median(costs)
    measured = f"{cost:.0%} ({min(costs):.0%} to {max(costs):.0%} in {PAIRS} pairs)"
    return f"What {DASHBOARDS} open dashboards cost of that throughput", measured, "under 10%", cost < 0.1


def measure(binary: Path, scratch: Path) -> list[tuple[str, str, str, bool]]:
    data = scratch / "serve"
    ledger = data / "ledger.jsonl"
    replies, seconds = under_load(binary, data, 0)
    entries = [json.loads(line) for line in ledger.read_bytes().splitlines()]
    kept = {entry["hash"] for entry in entries}
    rate, lost = sum(reply["verified"] for reply in replies) / seconds, sum(r["hash"] not in kept for r in replies)

    lengthen(ledger, entries)
    started = time.perf_counter()
    with serving(binary, data) as port:
        opened = time.perf_counter()
        asyncio.run(look(port))
        start, looked = opened - started, time.perf_counter() - opened
    ledger.unlink()
    return [
        (
            f"`serve`, {BUYERS} buyers and their client on the same cores, then a kill",
            f"{rate:,.0f} verified results/s, {lost} lost",
            "2,000/s, none lost",
            rate >= 2000 and lost == 0,
        ),
        cost_of_dashboards(binary, scratch),
        (f"`serve`, a start on {ENTRIES:,} entries", f"{start:.1f} s", "under 5 s", start < 5),
        ("Its dashboard, stats, board, trades and a ledger page", f"{looked * 1000:.0f} ms", "under 1 s", looked < 1),
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for row in measure(Path(sys.argv[1]), Path(folder)):
            print(*row, sep=" | ")

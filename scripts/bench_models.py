"""Times live runs against a loopback endpoint that takes 0.2 s to answer."""

import json
import os
import subprocess
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

MARKET = """
rounds = [{ rules = "signed", orders = 96 }]
shops = [{ name = "shop", count = 2 }]
buyers = [{ name = "class", strategy = "STRATEGY", count = 16 }]
"""
STRATEGIES = {
    "prompt.txt": "{shops}\nPick a shop.",
    "asks.py": """from trustmarket import Buyer
class Asks(Buyer):
    def choose(self, order, shops):
        name = self.ask_model("Pick a shop.", [shop.name for shop in shops])
        return next(shop for shop in shops if shop.name == name)
""",
}


class SlowModel(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(0.2)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": "shop-1"}}]}).encode())

    def log_message(self, format: str, *arguments: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


def measure(binary: Path, folder: Path) -> Iterator[tuple[str, str, str, bool]]:
    server = Server(("127.0.0.1", 0), SlowModel)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    model = {"TRUSTMARKET_MODEL_URL": f"http://127.0.0.1:{server.server_port}/v1", "TRUSTMARKET_MODEL": "slow"}

    def seconds(at_once: int) -> float:
        flags = ["--harness=live", f"--calls-at-once={at_once}", f"--recording={at_once}.jsonl"]
        start = time.perf_counter()
        subprocess.run(
            [binary, "run", "m.toml", *flags], cwd=folder, env=os.environ | model, capture_output=True, check=True
        )
        return time.perf_counter() - start

    for name, text in STRATEGIES.items():
        (folder / name).write_text(text)
        (folder / "m.toml").write_text(MARKET.replace("STRATEGY", name))
        ratio = seconds(1) / seconds(16)
        kind = "Python" if name.endswith(".py") else "`llm`"
        yield (
            f"16 {kind} buyers and a 0.2 s model, against one call at a time",
            f"{ratio:.1f}× as fast",
            "8×",
            ratio >= 8,
        )
    server.shutdown()

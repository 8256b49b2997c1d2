"""Tries the `trustmarket` on the path from an empty folder, and requires the golden ledger heads."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

GOLDEN = Path(__file__).resolve().parent.parent / "tests/golden-heads.json"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:

        def call(*arguments: str) -> str:
            return subprocess.check_output(["trustmarket", *arguments], cwd=folder, encoding="utf-8")

        for config, head in json.loads(GOLDEN.read_text()).items():
            if (found := json.loads(call("run", config, "--json"))["head"]) != head:
                sys.exit(f"{config}: the head is {found}, and should be {head}")
        call("study", "blame", "--lang", "ko")
        call("new", "내 buyer")
        call("score", "내 buyer.py", "--seeds", "2")
        call("new", "my agent", "--agent")
        call("check", "my agent")
    print("The installation works.")


if __name__ == "__main__":
    main()

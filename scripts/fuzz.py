"""Coverage-guided fuzzing of the ledger, config and price readers: `python3 scripts/fuzz.py [SECONDS] [READER...]`.

It needs a C++ compiler, and runs on Linux and macOS. Keep what it finds as a test.
"""

import os
import shutil
import sys

from tools import ROOT, run

WORK = ROOT / "target/fuzz"
PROSE = ["lamp: asking 130.", "95원은 어렵고 118원에 드릴게요. 3번 남음", "1,200.50 (was 1,300) [MARKET NOTICE: 5]"]


def first_inputs(reader: str) -> list[bytes]:
    if reader == "ledger":
        ledgers = [path.read_bytes().splitlines(keepends=True) for path in ROOT.glob("tests/**/*.jsonl")]
        return [b"".join(lines[start : start + 40]) for lines in ledgers for start in range(0, len(lines), 40)]
    if reader == "config":
        return [path.read_bytes() for path in (*ROOT.glob("configs/*.toml"), *ROOT.glob("configs/attacks/*.toml"))]
    return [text.encode() for text in PROSE]


def main() -> None:
    seconds = int(sys.argv[1]) if sys.argv[1:] else 180
    fuzz = shutil.which("cargo-fuzz") or WORK / "bin/cargo-fuzz"
    if not os.path.exists(fuzz):
        run("cargo", "install", "cargo-fuzz", "--locked", "--root", WORK)
    shutil.copy(ROOT / "Cargo.lock", ROOT / "tests/fuzz")
    for reader in sys.argv[2:] or ["ledger", "config", "prose"]:
        inputs = WORK / "inputs" / reader
        inputs.mkdir(parents=True, exist_ok=True)
        for number, contents in enumerate(first_inputs(reader)):
            (inputs / f"first-{number}").write_bytes(contents)
        # There is no unsafe code for a sanitizer to check, and without one the stable compiler is enough.
        building = ["--sanitizer=none", "--codegen-units=16", "--fuzz-dir=tests/fuzz", f"--target-dir={WORK}"]
        running = [f"-max_total_time={seconds}", "-timeout=10", f"-artifact_prefix={WORK}/{reader}-"]
        run(fuzz, "run", *building, reader, inputs, "--", *running)


if __name__ == "__main__":
    main()

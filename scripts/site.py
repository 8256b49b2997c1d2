"""Builds the workbench into target/site. Needs Rust, Python 3.10 and Node 20, and installs the rest."""

import argparse
import contextlib
import functools
import hashlib
import json
import lzma
import shutil
import sys
from http.server import ThreadingHTTPServer
from pathlib import Path

from gallery import DISCUSSION, GALLERY
from static_files import SITE, Handler
from tools import ROOT, WASM, WEB, cargo_for_browser, npm, run, wasm_bindgen

ENGINE = ROOT / "target/wasm/engine"
PYODIDE = WEB / "node_modules/pyodide"
PYODIDE_FILES = ["pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip", "pyodide-lock.json"]


def build_engine() -> None:
    cargo, environment = cargo_for_browser()
    library = ["--lib", "--crate-type", "cdylib", "--no-default-features", "--features", "web"]
    target = ["--target", WASM, "--target-dir", "target/wasm", "--profile", "web"]
    run(cargo, "rustc", "--locked", *library, *target, env=environment)
    built = ROOT / "target/wasm" / WASM / "web/trustmarket.wasm"
    run(wasm_bindgen(), "--target", "web", "--remove-name-section", "--out-dir", ENGINE, built)


def answers() -> dict[str, dict[str, str]]:
    """The gallery's answer to each discussion question."""
    found = {}
    for study in DISCUSSION:
        verdict = json.loads((GALLERY / study / "verdict.json").read_text(encoding="utf-8"))
        found[study] = {"en": verdict["answer"], "ko": verdict["answer_ko"], "seeds": verdict["seeds"]}
    return found


def name_by_contents(folder: Path) -> str:
    """A browser keeps the folder for good, so other contents need another name."""
    digest = hashlib.sha256()
    for file in sorted(folder.iterdir()):
        digest.update(file.name.encode() + file.read_bytes())
    return folder.rename(folder.with_name(f"{folder.name}-{digest.hexdigest()[:12]}")).name


def fill_in(name: str, **values: str) -> None:
    text = (WEB / "workbench" / name).read_text(encoding="utf-8")
    for key, value in values.items():
        text = text.replace(f"@{key}@", value)
    (SITE / name).write_text(text, encoding="utf-8", newline="\n")


def build() -> None:
    npm("--version")
    build_engine()
    shutil.rmtree(SITE, ignore_errors=True)
    (SITE / "python").mkdir(parents=True)
    for name in PYODIDE_FILES:
        shutil.copy(PYODIDE / name, SITE / "python")
    python = name_by_contents(SITE / "python")

    facts = {"answers": answers(), "python": python, "pythonFiles": PYODIDE_FILES}
    (ENGINE / "facts.json").write_text(json.dumps(facts), encoding="utf-8")
    npm("run", "--silent", "bundle")
    # A web server's gzip, where there is one, leaves it a third larger.
    packed = lzma.compress((ENGINE / "trustmarket_bg.wasm").read_bytes(), check=lzma.CHECK_CRC32)
    (SITE / "app/engine.wasm.xz").write_bytes(packed)
    app = name_by_contents(SITE / "app")
    fill_in("index.html", app=app)
    fill_in("offline.js", app=app, python=python, files=" ".join(sorted(file.name for file in (SITE / app).iterdir())))
    for licence in (ROOT / "LICENSE", ROOT / "assets/Pretendard-OFL.txt"):
        shutil.copy(licence, SITE)


def serve(port: int) -> None:
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), functools.partial(Handler, directory=str(SITE)))
    except OSError as error:
        sys.exit(f"cannot serve on port {port} ({error.strerror}); choose another with --port")
    print(f"Open http://127.0.0.1:{server.server_port}/ and stop with Ctrl+C", flush=True)
    with server, contextlib.suppress(KeyboardInterrupt):
        server.serve_forever()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--serve", action="store_true", help="then serve it to this computer")
    parser.add_argument("--port", type=int, default=8080, help="the port for --serve; 0 takes a free one")
    options = parser.parse_args()
    build()
    print(f"The site is in {SITE.relative_to(ROOT)}")
    if options.serve:
        serve(options.port)


if __name__ == "__main__":
    main()

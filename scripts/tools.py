"""Installs the tools that the site and the tests need, and runs them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WEB = ROOT / "web"
CACHE = Path.home() / ".cache"
WASM = "wasm32-unknown-unknown"


def run(*command: str | Path, env: dict[str, str] | None = None, cwd: Path = ROOT) -> None:
    print("+", *command, flush=True)
    if status := subprocess.run(command, cwd=cwd, env=env).returncode:
        sys.exit(status)


def program(name: str, where_from: str) -> str:
    return shutil.which(name) or sys.exit(f"`{name}` is not installed; get it from {where_from}")


def cargo_for_browser() -> tuple[str, dict[str, str]]:
    """Installs a Rust that builds for wasm32. Gives its `cargo`, and the environment for that."""
    own = CACHE / "trustmarket-wasm"
    if not (own / "lib/rustlib" / WASM).exists():
        cargo = program("cargo", "https://rustup.rs")
        if shutil.which("rustup") and subprocess.run(["rustup", "target", "add", WASM], cwd=ROOT).returncode == 0:
            return cargo, dict(os.environ)
        if not shutil.which("micromamba"):
            sys.exit(f"`rustup target add {WASM}` failed, and there is no micromamba to get it from conda-forge")
        packages = ["rust=1.96", f"rust-std-{WASM}=1.96"]
        run("micromamba", "create", "--yes", "--quiet", "--prefix", own, "--channel", "conda-forge", *packages)
    return str(own / "bin/cargo"), os.environ | {"PATH": f"{own / 'bin'}{os.pathsep}{os.environ['PATH']}"}


def wasm_bindgen() -> Path:
    """Its version must be that of the library in Cargo.lock."""
    lock = (ROOT / "Cargo.lock").read_text(encoding="utf-8")
    version = re.findall(r'name = "wasm-bindgen"\nversion = "(.*)"', lock)[0]
    folder = CACHE / f"trustmarket-wasm-bindgen-{version}"
    if not (folder / "bin").exists():
        which = ["wasm-bindgen-cli", "--version", version, "--bin", "wasm-bindgen"]
        run("cargo", "install", "--quiet", "--debug", "--root", folder, *which)
    return folder / "bin/wasm-bindgen"


def npm(*arguments: str | Path) -> None:
    """Runs npm in web/, with the packages of its lock file."""
    command = program("npm", "https://nodejs.org")
    installed = WEB / "node_modules/.package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < (WEB / "package-lock.json").stat().st_mtime:
        run(command, "ci", "--ignore-scripts", "--no-audit", "--no-fund", cwd=WEB)
    run(command, *arguments, cwd=WEB)

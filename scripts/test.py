"""Installs what the tests need into .venv, then runs every linter and every test. Needs Rust and Python 3.10."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WASM = "wasm32-unknown-unknown"


def run(*command: str | Path, env: dict[str, str] | None = None) -> None:
    print("+", *command, flush=True)
    if status := subprocess.run(command, cwd=ROOT, env=env).returncode:
        sys.exit(status)


def environment(folder: Path, *requirements: str) -> Path:
    """Makes a virtual environment with `requirements`, and gives its Python."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    run(python, "-m", "pip", "install", "--quiet", *requirements)
    return python


def install_browser(python: Path) -> None:
    if shutil.which("chromium"):
        return
    if sys.platform == "linux" and shutil.which("apt-get") and os.geteuid() == 0:
        run("apt-get", "update", "--quiet")
        run("apt-get", "install", "--quiet", "--yes", "chromium")
    else:
        run(python, "-m", "playwright", "install", "chromium")


def browser_toolchain() -> dict[str, str]:
    """Installs a Rust that builds for wasm32, and gives the environment in which `cargo` is that one."""
    own = Path.home() / ".cache/trustmarket-wasm"
    if not (own / "lib/rustlib" / WASM).exists():
        if shutil.which("rustup") and subprocess.run(["rustup", "target", "add", WASM], cwd=ROOT).returncode == 0:
            return dict(os.environ)
        if not shutil.which("micromamba"):
            sys.exit(f"`rustup target add {WASM}` failed, and there is no micromamba to get it from conda-forge")
        packages = ["rust=1.96", f"rust-std-{WASM}=1.96"]
        run("micromamba", "create", "--yes", "--quiet", "--prefix", own, "--channel", "conda-forge", *packages)
    return os.environ | {"PATH": f"{own / 'bin'}{os.pathsep}{os.environ['PATH']}"}


def main() -> None:
    python = environment(ROOT / ".venv", "--requirement", "tests/requirements.txt")
    # Students have both the first A2A 1.0 SDK and the newest, which differ on the wire.
    oldest_sdk = environment(ROOT / ".venv/a2a-1.0", "a2a-sdk[http-server]==1.0.*", "cryptography", "httpx", "uvicorn")
    os.environ["OLDEST_SDK_PYTHON"] = str(oldest_sdk)
    install_browser(python)
    run("cargo", "fmt", "--check")
    run("cargo", "clippy", "--locked", "--all-targets", "--", "--deny", "warnings")
    run(python, "-m", "ruff", "format", "--check")
    run(python, "-m", "ruff", "check", "--no-cache")
    run(python, "-m", "mypy")
    # Without `native`, the market, the engine, the lab and the reports have no I/O, so a browser can run them.
    for_browser = ["--no-default-features", "--target", WASM, "--target-dir", "target/wasm", "--profile", "wasm-check"]
    run("cargo", "build", "--locked", "--lib", *for_browser, env=browser_toolchain())
    run("cargo", "test", "--locked")
    run(python, "-m", "pytest", "--quiet")


if __name__ == "__main__":
    main()

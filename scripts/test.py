"""Installs what the tests need into .venv, then runs every linter and every test. Needs Rust, Python and Node."""

import os
import shutil
import sys
import venv
from pathlib import Path

from tools import ROOT, npm, run


def environment(folder: Path, *requirements: str) -> Path:
    """Makes a virtual environment with `requirements`, and gives its Python."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    run(python, "-m", "pip", "install", "--quiet", *requirements)
    return python


def install_browsers(python: Path) -> None:
    """The system's own where it has them, and otherwise Playwright's."""
    has_firefox = shutil.which("firefox") or shutil.which("firefox-esr")
    if shutil.which("chromium") and has_firefox:
        return
    if sys.platform == "linux" and shutil.which("apt-get") and os.geteuid() == 0:
        run("apt-get", "update", "--quiet")
        run("apt-get", "install", "--quiet", "--yes", "chromium", "firefox-esr")
    else:
        run(python, "-m", "playwright", "install", "chromium", "firefox")


def main() -> None:
    python = environment(ROOT / ".venv", "--requirement", "tests/requirements.txt")
    # Students have both the first A2A 1.0 SDK and the newest, which differ on the wire.
    oldest_sdk = environment(ROOT / ".venv/a2a-1.0", "a2a-sdk[http-server]==1.0.*", "cryptography", "httpx", "uvicorn")
    os.environ["OLDEST_SDK_PYTHON"] = str(oldest_sdk)
    install_browsers(python)
    run("cargo", "fmt", "--check")
    run("cargo", "clippy", "--locked", "--all-targets", "--all-features", "--", "--deny", "warnings")
    run(python, "-m", "ruff", "format", "--check")
    run(python, "-m", "ruff", "check", "--no-cache")
    run(python, "-m", "mypy")
    run(sys.executable, "scripts/site.py")
    # The page code's types include those of the engine that was just built.
    npm("run", "check")
    run("cargo", "test", "--locked")
    run(python, "-m", "pytest", "--quiet")


if __name__ == "__main__":
    main()

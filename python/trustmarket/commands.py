"""Runs the binary and reads what it wrote. Each keyword is a flag: `seeds=20` is `--seeds 20`."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

Word = str | os.PathLike[str]


class CommandError(Exception):
    """The command did not end with status 0. The message is what it printed."""


def binary() -> str:
    """TRUSTMARKET_BINARY, or the binary that came with this package, or one on the path."""
    if chosen := os.environ.get("TRUSTMARKET_BINARY"):
        return chosen
    files = [file for package in metadata.distributions(name="trustmarket") for file in package.files or ()]
    ours = [str(file.locate()) for file in files if file.name in ("trustmarket", "trustmarket.exe")]
    if found := next(iter(ours), None) or shutil.which("trustmarket"):
        return found
    raise CommandError("found no trustmarket binary; install the wheel, or set TRUSTMARKET_BINARY")


def environment() -> dict[str, str]:
    """Strategies run in the caller's own Python, so they see the packages that it has."""
    return {"TRUSTMARKET_PYTHON": sys.executable, **os.environ}


def plain(value: Any) -> Any:
    """NumPy's and pandas' values as Python's own."""
    return value.tolist() if hasattr(value, "tolist") else value


def is_several(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def several(value: Any) -> list[Any]:
    """The members of a list, a range or an array. Any other value stands alone."""
    value = plain(value)
    return list(value) if is_several(value) else [value]


def toml(value: Any) -> str:
    value = plain(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{toml(str(key))} = {toml(each)}" for key, each in value.items()) + "}"
    if is_several(value):
        return "[" + ", ".join(map(toml, value)) + "]"
    if isinstance(value, float):
        return repr(value)
    if value is None:
        raise ValueError("a config has no None; leave the key out")
    return json.dumps(value, ensure_ascii=False, default=str)


def flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        value = plain(given)
        if isinstance(value, Mapping):
            for key, setting in value.items():
                settings = several(setting) if name == "vary" else [setting]
                yield f"{flag}={key}=" + ",".join(map(toml, settings))
        elif value is True:
            yield flag
        elif value is not False and value is not None:
            yield from (f"{flag}={each}" for each in several(value))


def call(command: str, *arguments: Word, **options: Any) -> str:
    """Runs any command, and gives what it printed."""
    words: list[Word] = [binary(), command, *flags(options), "--", *arguments]
    done = subprocess.run(words, capture_output=True, encoding="utf-8", env=environment())
    if done.returncode:
        raise CommandError(done.stderr.strip() or done.stdout.strip())
    return done.stdout


@dataclass(frozen=True)
class Chart:
    """A notebook shows it as a picture."""

    path: Path

    def _repr_png_(self) -> bytes:
        return self.path.read_bytes()


@dataclass(frozen=True)
class Result:
    folder: Path
    summary: dict[str, Any]

    def __repr__(self) -> str:
        return f"Result({str(self.folder)!r})"

    def table(self, name: str) -> pandas.DataFrame:
        """A CSV file of the folder, such as "trades" or "runs". It needs pandas."""
        import pandas

        return pandas.read_csv(self.folder / f"{name}.csv", keep_default_na=False, na_values=[""])

    def chart(self, name: str) -> Chart:
        path = self.folder / "charts" / f"{name}.png"
        if not path.exists():
            known = ", ".join(sorted(chart.stem for chart in path.parent.glob("*.png")))
            raise KeyError(f"no chart {name!r}; there are {known}")
        return Chart(path)


def result(command: str, arguments: tuple[Word, ...], out: Word | None, options: Mapping[str, Any]) -> Result:
    summary = json.loads(call(command, *arguments, out=out, json=True, **options))
    return Result(Path(summary["report"]).parent, summary)


def run(config: Word = "class", *, out: Word | None = None, **options: Any) -> Result:
    """One class. For example `run("slide", buyer="mine.py", set={"rounds.2.orders": 500})`."""
    return result("run", (config,), out, options)


def score(strategy: Word, *, out: Word | None = None, **options: Any) -> Result:
    """One strategy against baselines. For example `score("new.py", against="old.py")`."""
    return result("score", (strategy,), out, options)


def attack(strategy: Word, *, out: Word | None = None, **options: Any) -> Result:
    """The market that hurts a buyer most. It is `config.toml` in the result's folder."""
    return result("attack", (strategy,), out, options)


def probe(strategy: Word, *, out: Word | None = None, **options: Any) -> Result:
    """How a buyer chooses on shop lists with a known right answer. For example `probe("b.txt", against="a.txt")`."""
    return result("probe", (strategy,), out, options)


def tournament(*strategies: Word, out: Word | None = None, **options: Any) -> Result:
    return result("tournament", strategies, out, options)


def sweep(config: Word = "class", *, out: Word | None = None, **options: Any) -> Result:
    """A grid of runs. For example `sweep(seeds=20, vary={"buyers.class.lab1": [0.5, 1.0]})`."""
    return result("sweep", (config,), out, options)


def fit(source: Word, *, out: Word | None = None, **options: Any) -> Result:
    """A config that plays like a past class. It is `config.toml` in the result's folder."""
    return result("fit", (source,), out, options)


def plan(config: Word = "class", *, students: int, out: Word | None = None, **options: Any) -> Result:
    """A schedule for a class. For example `plan(students=30, minutes=120)`."""
    return result("plan", (config,), out, {"students": students, **options})


def study(name: Word, *, out: Word | None = None, **options: Any) -> Result:
    """One study. Its summary is its verdict.json."""
    (verdict,) = json.loads(call("study", name, out=out, json=True, **options)).values()
    return Result(Path(verdict["report"]).parent, verdict)


def explain(source: Result | Word, order: str, **options: Any) -> str:
    """One order's story."""
    return call("explain", source.folder if isinstance(source, Result) else source, order, **options)

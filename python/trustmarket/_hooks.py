"""What the host does to the interpreter: it seeds NumPy, prepares worker processes and notices side effects."""

from __future__ import annotations

import marshal
import os
import random
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

OUTSIDE_EVENTS = {
    "subprocess.Popen",
    "os.system",
    "os.exec",
    "os.fork",
    "os.posix_spawn",
    "os.spawn",
    "_winapi.CreateProcess",
    "socket.connect",
    "socket.sendto",
}
WORKER_START = """
import marshal, sys
modules = marshal.loads(compiled)
exec(modules["_boot"])
install(modules)
sys.path[:] = search_path
sys.modules["trustmarket._loading"].run_file(path)
"""


class AfterImport:
    """Acts on a module once the strategy has imported it. The host itself never pays for loading it."""

    def __init__(self, name: str, action: Callable[[ModuleType], None]) -> None:
        self.name = name
        self.action = action

    def install(self) -> None:
        if self.name in sys.modules:
            self.action(sys.modules[self.name])
        else:
            sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != self.name:
            return None
        finders = [finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec")]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_act(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:
                self.action(module)

        spec.loader.exec_module = execute_and_act  # type: ignore[method-assign]
        return spec


class NumpySeed:
    def __init__(self) -> None:
        self.seed: int | None = None
        AfterImport("numpy.random", self.apply).install()

    def set(self, seed: int) -> None:
        self.seed = seed
        if "numpy.random" in sys.modules:
            self.apply(sys.modules["numpy.random"])

    def apply(self, numpy_random: ModuleType) -> None:
        dice = random.Random(f"numpy {self.seed}")
        numpy_random.seed(dice.getrandbits(32))
        # `default_rng()` takes its seed from here. One made before the run's seed is known would repeat in every run.
        if self.seed is not None and hasattr(numpy_random, "bit_generator"):
            numpy_random.bit_generator.randbits = dice.getrandbits


class WorkerStart:
    """Unpickling this loads the package and the strategy, neither of which a new process could import."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __reduce__(self) -> tuple[Any, ...]:
        compiled = marshal.dumps(sys.modules["trustmarket"]._compiled)
        return exec, (WORKER_START, {"compiled": compiled, "search_path": sys.path, "path": self.path})


def prepare_workers(path: str) -> None:
    """Lets `multiprocessing` start its workers afresh, as it does on Windows and macOS."""

    def extend(spawn: Any) -> None:
        usual = spawn.get_preparation_data
        spawn.get_preparation_data = lambda name: usual(name) | {"trustmarket": WorkerStart(path)}

    AfterImport("multiprocessing.spawn", extend).install()


def is_side_effect(event: str, details: tuple[Any, ...], state_file: str | None) -> bool:
    """Whether an audit event starts a program, uses the network, or writes a file other than the strategy's state."""
    if event != "open":
        return event in OUTSIDE_EVENTS
    file, _mode, flags = details
    if isinstance(file, int) or not flags & (os.O_WRONLY | os.O_RDWR):
        return False
    name = os.fsdecode(file)
    return name != os.devnull and not (state_file and name.startswith(state_file))


def watch_side_effects(state_file: str | None, on_first: Callable[[], None]) -> None:
    is_seen = False

    def hear(event: str, details: tuple[Any, ...]) -> None:
        nonlocal is_seen
        if not is_seen and is_side_effect(event, details, state_file):
            is_seen = True
            on_first()

    sys.addaudithook(hear)

"""Keeps a strategy's attributes in a file, for class, where each order is a new process."""

from __future__ import annotations

import os
import random
from collections import defaultdict

from trustmarket._loading import StrategyError, standard_module


class Memory:
    """Only what has changed since `__init__` is kept, so that editing a constant there still takes effect."""

    def __init__(self, path: str, strategy: object, supplied: set[str]) -> None:
        self.pickle = standard_module("pickle")
        self.path = path
        self.attributes = vars(strategy)
        self.left_out = supplied - {"rng"}
        self.fresh = self.pickled()
        self.earlier_starts = 0
        if os.path.exists(path):
            self.recall()

    def recall(self) -> None:
        try:
            with open(self.path, "rb") as file:
                dice, kept, *starts = self.pickle.load(file)
            # Release 0.1.0 did not count its starts.
            self.earlier_starts = starts[0] if starts else 1
            random.setstate(dice)
            for name, pickled in kept.items():
                self.restore(name, self.pickle.loads(pickled))
        except Exception as error:
            raise StrategyError(
                f"cannot recall {self.path} ({error}); move it away to start afresh",
                f"{self.path} 파일을 불러올 수 없습니다({error}). 다른 곳으로 옮기면 새로 시작합니다",
            ) from error

    def restore(self, name: str, value: object) -> None:
        fresh = self.attributes.get(name)
        if isinstance(fresh, defaultdict) and isinstance(value, dict):
            value = defaultdict(fresh.default_factory, value)
        self.attributes[name] = value

    def pickled(self) -> dict[str, bytes]:
        pickled = {}
        for name in self.attributes.keys() - self.left_out:
            value = self.attributes[name]
            try:
                # Pickle refuses a defaultdict made with a lambda. `__init__` supplies that again.
                has_lambda = isinstance(value, defaultdict) and "<lambda>" in repr(value.default_factory)
                pickled[name] = self.pickle.dumps(dict(value) if has_lambda else value)
            except Exception as error:
                self.left_out.add(name)
                print(f"self.{name} is not remembered: {error}")
        return pickled

    def save(self) -> None:
        changed = {name: pickled for name, pickled in self.pickled().items() if pickled != self.fresh.get(name)}
        try:
            with open(self.path + "-partial", "wb") as file:
                self.pickle.dump((random.getstate(), changed, self.earlier_starts + 1), file)
                file.flush()
                os.fsync(file.fileno())
            os.replace(file.name, self.path)
        except OSError as error:  # A deal may be done by now, and must still be reported.
            print(f"cannot save {self.path}: {error}")

"""Hosts strategies in the workbench, where Python shares a thread with the market and cannot wait for a line."""

from __future__ import annotations

import json
import linecache
import random
import sys
from collections.abc import Callable
from typing import Any

from trustmarket._hooks import NumpySeed, is_side_effect
from trustmarket._host import Host, describe
from trustmarket._loading import load
from trustmarket._wire import encode


class Questions:
    """What a strategy asks in the middle of a call goes straight to the market, which answers at once."""

    def __init__(self, ask: Callable[[str], str]) -> None:
        self.ask = ask
        self.question = ""

    def write(self, line: str) -> None:
        self.question = line

    def read(self) -> dict[str, Any]:
        answer: dict[str, Any] = json.loads(self.ask(self.question))
        return answer


class PageHost(Host):
    def watch_side_effects(self, state_file: str | None) -> None:
        """A hook can never be taken off again, so `Strategies` has one for all runs."""


class Strategies:
    """Each is known by a number that the market gives it."""

    def __init__(self, ask: Callable[[str], str]) -> None:
        self.questions = Questions(ask)
        self.numpy_seed = NumpySeed()
        self.hosts: dict[int, Host] = {}
        self.called: Host | None = None
        sys.addaudithook(self.hear)

    def hear(self, event: str, details: tuple[Any, ...]) -> None:
        if self.called and is_side_effect(event, details, None):
            self.called.has_side_effect_to_tell = True

    def open(self, key: int, name: str, source: str) -> str:
        """Runs the file afresh, and gives its greeting."""
        search_path = list(sys.path)
        try:
            with open(name, "w", encoding="utf-8") as file:
                file.write(source)
            linecache.clearcache()
            random.seed(0)
            self.hosts[key] = PageHost(self.questions, load(name), self.numpy_seed)
            return self.hosts[key].greeting()
        except BaseException as error:
            return encode(describe(error))
        finally:
            sys.path[:] = search_path

    def call(self, key: int, line: str) -> str:
        try:
            self.called = self.hosts[key]
            return self.called.answer(json.loads(line))
        except BaseException as error:
            return encode(describe(error))
        finally:
            self.called = None

    def close(self, key: int) -> None:
        self.hosts.pop(key, None)

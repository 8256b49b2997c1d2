"""Finds the one strategy class in a file."""

from __future__ import annotations

import os
import sys
from types import ModuleType

from trustmarket.strategy import Buyer, Shop

METHODS = {Buyer: ("choose", "offer", "accept", "review"), Shop: ("ask", "bill", "act")}
# Saved memories name the strategy's classes by this module.
MODULE_NAME = "strategy"
STANDARD_PATH = list(sys.path)


class StrategyError(Exception):
    """A mistake that a traceback would not explain. Its arguments are the English and the Korean text."""


def standard_module(name: str) -> ModuleType:
    """Imports what few runs need. A file of the same name beside the strategy is passed over."""
    path = sys.path
    sys.path = STANDARD_PATH
    try:
        return __import__(name)
    finally:
        sys.path = path


def read_source(path: str) -> bytes:
    with open(path, "rb") as file:
        source = file.read()
    if b"\0" in source:
        raise StrategyError(
            "Python cannot read this file; save it as UTF-8", "Python이 이 파일을 읽지 못합니다. UTF-8로 저장하세요"
        )
    return source


def run_file(path: str) -> ModuleType:
    module = sys.modules[MODULE_NAME] = ModuleType(MODULE_NAME)
    module.__file__ = path
    sys.path.insert(0, os.path.dirname(path))
    exec(compile(read_source(path), path, "exec", dont_inherit=True), vars(module))
    return module


def load(path: str) -> type[Buyer | Shop]:
    module = run_file(path)
    own = {kind for kind in vars(module).values() if isinstance(kind, type) and kind.__module__ == MODULE_NAME}
    strategies = {kind for kind in own if issubclass(kind, Buyer | Shop)}
    leaves = [kind for kind in strategies if not strategies.intersection(kind.__subclasses__())]
    if len(leaves) != 1:
        found = ", ".join(sorted(kind.__name__ for kind in leaves))
        raise StrategyError(
            f"a strategy file needs one subclass of Buyer or Shop, and this has {found or 'none'}",
            f"전략 파일에는 Buyer나 Shop의 하위 클래스가 하나 있어야 합니다. 찾은 것: {found or '없음'}",
        )
    refuse_stray_methods(leaves[0], module, read_source(path))
    return leaves[0]


def base_of(kind: type[Buyer | Shop]) -> type[Buyer | Shop]:
    return Buyer if issubclass(kind, Buyer) else Shop


def own_methods(kind: type[Buyer | Shop]) -> list[str]:
    """The calls that it answers itself."""
    base = base_of(kind)
    return [name for name in METHODS[base] if getattr(kind, name) is not getattr(base, name)]


def refuse_stray_methods(kind: type[Buyer | Shop], module: ModuleType, source: bytes) -> None:
    """The house would stand in for a method that is misspelt or not indented, and the score would be the house's."""
    known = METHODS[base_of(kind)]
    missing = [name for name in known if name not in own_methods(kind)]
    for name in missing:
        if callable(vars(module).get(name)) and source.count(f"{name}(".encode()) == 1:
            raise StrategyError(
                f"`{name}` is outside the class {kind.__name__}, so it would never run; indent it",
                f"`{name}` 함수가 {kind.__name__} 클래스 밖에 있어 실행되지 않습니다. 들여쓰기를 하세요",
            )
    for name, value in vars(kind).items():
        if callable(value) and name not in known and name[0] != "_" and f".{name}".encode() not in source:
            for meant in standard_module("difflib").get_close_matches(name.lower(), missing, n=1, cutoff=0.75):
                raise StrategyError(
                    f"`{name}` would never run; did you mean `{meant}`?",
                    f"`{name}` 메서드는 실행되지 않습니다. 혹시 `{meant}`인가요?",
                )

"""The plug-in protocol's lines. `json` is slow to load, so this uses the C functions behind it."""

from __future__ import annotations

import os
import sys
from _json import encode_basestring_ascii, make_scanner
from math import isfinite
from types import SimpleNamespace

from trustmarket._loading import StrategyError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def encode(value: Any) -> str:
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return int.__repr__(value)
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    if isinstance(value, (tuple, list)):
        return f"[{','.join(map(encode, value))}]"
    if isinstance(value, float) and isfinite(value):
        return float.__repr__(value)
    if isinstance(value, dict):
        return "{" + ",".join([f"{encode(str(key))}:{encode(each)}" for key, each in value.items()]) + "}"
    if hasattr(value, "dtype") and getattr(value, "size", None) == 1:  # One of NumPy's numbers.
        return encode(value.item())
    raise StrategyError(f"returned {value!r}, which is no answer", f"답이 될 수 없는 값을 돌려주었습니다: {value!r}")


class Wire:
    """The protocol's own copies of stdin and stdout. A strategy's `print` goes to stderr; `input` finds nothing."""

    def __init__(self) -> None:
        self.read_line = os.fdopen(os.dup(0), "rb").readline
        self.out = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        settings: Any = SimpleNamespace(
            strict=True,
            object_hook=None,
            object_pairs_hook=None,
            parse_float=float,
            parse_int=int,
            parse_constant=float,
        )
        self.scan = make_scanner(settings)

    def read(self) -> dict[str, Any]:
        line = self.read_line()
        if not line:
            os._exit(0)
        message: dict[str, Any] = self.scan(line.decode(), 0)[0]
        return message

    def write(self, line: str) -> None:
        sys.stderr.flush()
        self.out.write(f"{line}\n".encode())
        self.out.flush()

"""Runs one strategy file behind the plug-in protocol. The binary carries this file and starts it."""

from __future__ import annotations

import json
import os
import pickle
import random
import sys
from collections import defaultdict
from collections.abc import Callable
from types import MappingProxyType, ModuleType
from typing import Any

from trustmarket.strategy import Bill, Buyer, Final, Haggle, Item, Listing, Order, Outcome, Review, Shop, Visit

Message = dict[str, Any]
METHODS = {Buyer: ("choose", "offer", "accept", "review"), Shop: ("ask", "bill")}


class IllegalMoveError(Exception):
    """The strategy returned something that is no answer. A traceback would only show the host."""


class Wire:
    """The protocol's own copies of stdin and stdout. A strategy's `print` goes to stderr; `input` finds nothing."""

    def __init__(self) -> None:
        self.read_line = os.fdopen(os.dup(0), "rb").readline
        self.out = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        self.decode = json.JSONDecoder().raw_decode
        self.encode = json.JSONEncoder(allow_nan=False, separators=(",", ":"), default=plain).encode

    def read(self) -> Message:
        line = self.read_line()
        if not line:
            os._exit(0)
        message: Message = self.decode(line.decode())[0]
        return message

    def write(self, message: Message) -> None:
        # Most answers are one price, and setting up the encoder costs more than the rest of such a call.
        is_number = len(message) == 1 and type(message.get("value")) is int
        line = b'{"value":%d}\n' % message["value"] if is_number else self.encode(message).encode() + b"\n"
        sys.stderr.flush()
        self.out.write(line)
        self.out.flush()


def plain(value: Any) -> Any:
    """NumPy's numbers are as good as Python's."""
    if hasattr(value, "item") and hasattr(value, "dtype"):
        return value.item()
    raise IllegalMoveError(f"returned {value!r}, which is no answer")


def load(path: str) -> type[Buyer | Shop]:
    module = ModuleType("strategy")
    module.__file__ = path
    sys.modules[module.__name__] = module
    sys.path.insert(0, os.path.dirname(path))
    with open(path, "rb") as file:
        source = file.read()
    if b"\0" in source:
        raise IllegalMoveError("Python cannot read this file; save it as UTF-8")
    exec(compile(source, path, "exec", dont_inherit=True), module.__dict__)
    own = {kind for kind in vars(module).values() if isinstance(kind, type) and kind.__module__ == module.__name__}
    strategies = {kind for kind in own if issubclass(kind, Buyer | Shop)}
    leaves = [kind for kind in strategies if not strategies.intersection(kind.__subclasses__())]
    if len(leaves) != 1:
        found = ", ".join(sorted(kind.__name__ for kind in leaves)) or "none"
        raise IllegalMoveError(f"a strategy file needs one subclass of Buyer or Shop, and this has {found}")
    refuse_stray_methods(leaves[0], module, source)
    return leaves[0]


def refuse_stray_methods(kind: type[Buyer | Shop], module: ModuleType, source: bytes) -> None:
    """The house would stand in for a method that is misspelt or not indented, and the score would be the house's."""
    base = Buyer if issubclass(kind, Buyer) else Shop
    missing = [name for name in METHODS[base] if getattr(kind, name) is getattr(base, name)]
    for name in missing:
        if callable(vars(module).get(name)) and source.count(f"{name}(".encode()) == 1:
            raise IllegalMoveError(f"`{name}` is outside the class {kind.__name__}, so it would never run; indent it")
    for name, value in vars(kind).items():
        if callable(value) and name not in METHODS[base] and name[0] != "_" and f".{name}".encode() not in source:
            import difflib  # It is slow to load, and most runs never need it.

            for meant in difflib.get_close_matches(name.lower(), missing, n=1, cutoff=0.75):
                raise IllegalMoveError(f"`{name}` would never run; did you mean `{meant}`?")


class Memory:
    """Keeps a strategy's attributes in a file, for class, where each order is a new process.

    Only those that have changed since `__init__` are kept, so that editing a constant there still takes effect.
    """

    def __init__(self, path: str, strategy: Buyer | Shop, supplied: set[str]) -> None:
        self.path, self.attributes, self.left_out = path, vars(strategy), supplied - {"rng"}
        self.fresh = self.pickled()
        if not os.path.exists(path):
            return
        try:
            with open(path, "rb") as file:
                dice, kept = pickle.load(file)
            random.setstate(dice)
            for name, pickled in kept.items():
                self.restore(name, pickle.loads(pickled))
        except Exception as error:
            raise IllegalMoveError(f"cannot recall {path} ({error}); move it away to start afresh") from error

    def restore(self, name: str, value: Any) -> None:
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
                pickled[name] = pickle.dumps(dict(value) if has_lambda else value)
            except Exception as error:
                self.left_out.add(name)
                print(f"self.{name} is not remembered: {error}")
        return pickled

    def save(self) -> None:
        changed = {name: pickled for name, pickled in self.pickled().items() if pickled != self.fresh.get(name)}
        try:
            with open(self.path + "-partial", "wb") as file:
                pickle.dump((random.getstate(), changed), file)
                file.flush()
                os.fsync(file.fileno())
            os.replace(file.name, self.path)
        except OSError as error:  # A deal may be done by now, and must still be reported.
            print(f"cannot save {self.path}: {error}")


class Host:
    def __init__(self, wire: Wire, kind: type[Buyer | Shop]) -> None:
        self.wire = wire
        self.kind = kind
        self.strategy: Any = None
        self.order: Order | None = None
        self.shops: dict[int, Listing] = {}
        self.listed: list[int] = []
        self.own_id = 0
        self.house_answer: Message | None = None
        self.memory: Memory | None = None

    def serve(self) -> None:
        base = Buyer if issubclass(self.kind, Buyer) else Shop
        methods = [name for name in METHODS[base] if getattr(self.kind, name) is not getattr(base, name)]
        self.wire.write({"protocol": 1, "role": base.__name__.lower(), "methods": methods, "view": self.kind.view})
        handlers: dict[str, Callable[[Message], Message]] = {name: getattr(self, name) for name in ["start", *methods]}
        while True:
            call = self.wire.read()
            self.house_answer = None
            self.hear(call)
            answer = handlers[call["call"]](call)
            if self.memory:
                self.memory.save()
            self.wire.write(answer)

    def ask_house(self) -> Any:
        if self.house_answer is None:
            self.wire.write({"house": True})
            self.house_answer = self.wire.read()
        return self.house_answer["house"]

    def hear(self, call: Message) -> None:
        if "order" in call:
            self.order = Order(**call["order"])
        for change in call.get("changes", ()):
            self.own_id = key = change["id"]
            old = self.shops.get(key) or Listing(key, deals=0, reviews=(), **change["card"])
            reviews = tuple([Review(*review) for review in change["reviews"]]) + old.reviews[: change["keep"]]
            self.shops[key] = Listing(key, old.name, old.url, old.notice, change["deals"], reviews)
        if "market_deals" in call:
            shop, me = self.strategy, self.me()
            visits = [Visit(*visit) for visit in call.get("visits", ())]
            shop.visits.extend(visits)
            shop.sales.extend(visit for visit in visits if visit.price is not None)
            shop.round, shop.market_deals = call["round"], call["market_deals"]
            shop.reviews, shop.deals = me.reviews, me.deals

    def me(self) -> Listing:
        return self.shops.get(self.own_id) or Listing(0, self.strategy.name, "", "", 0, ())

    def haggle(self, call: Message) -> Haggle:
        fields = call["haggle"]
        fields["asks"], fields["offers"] = tuple(fields["asks"]), tuple(fields["offers"])
        return Haggle(shop=self.shops[call["shop"]] if "shop" in call else self.me(), **fields)

    def start(self, call: Message) -> Message:
        memory_path = call["params"].pop("_memory", None)
        # These are set before __init__ runs, so that it can use them and need not call super().
        self.strategy = strategy = self.kind.__new__(self.kind)
        strategy.name, strategy.params = call["name"], MappingProxyType(call["params"])
        strategy.rng, strategy._house = random.Random(call["seed"]), self.ask_house
        random.seed(call["seed"] + 1)
        if isinstance(strategy, Shop):
            strategy.visits, strategy.sales, strategy.reviews = [], [], ()
            strategy.round = strategy.deals = strategy.market_deals = 0
        supplied = set(vars(strategy))
        self.strategy.__init__()
        self.memory = Memory(memory_path, strategy, supplied) if memory_path else None
        return {}

    def choose(self, call: Message) -> Message:
        self.listed = call.get("listed", self.listed)
        choice = self.strategy.choose(self.order, [self.shops[key] for key in self.listed])
        shop, reason = choice if type(choice) is tuple and len(choice) == 2 else (choice, "")
        if not isinstance(shop, Listing):
            raise IllegalMoveError(f"choose returned {choice!r}; return one of `shops`")
        return {"value": shop.id, "reason": str(reason)}

    def offer(self, call: Message) -> Message:
        price = self.strategy.offer(self.order, self.haggle(call))
        return {"value": {"final": price} if isinstance(price, Final) else price}

    def accept(self, call: Message) -> Message:
        return {"value": self.strategy.accept(self.order, call["outcome"]["agreed"], call["outcome"]["billed"])}

    def review(self, call: Message) -> Message:
        haggle = self.haggle(call)
        rating = self.strategy.review(self.order, Outcome(haggle.shop, haggle, **call["outcome"]))
        return {"value": (rating, "") if isinstance(rating, int) else rating}

    def ask(self, call: Message) -> Message:
        return {"value": self.strategy.ask(Item(**call["item"]), self.haggle(call))}

    def bill(self, call: Message) -> Message:
        bill = self.strategy.bill(Item(**call["item"]), call["agreed"])
        return {"value": (bill if isinstance(bill, Bill) else Bill(bill))._asdict()}


def describe(error: BaseException) -> Message:
    import traceback  # It is slow to load, and most runs never need it.

    if isinstance(error, IllegalMoveError):
        return {"error": str(error)}
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != "<trustmarket>"]
    lines = [*traceback.format_list(frames[-20:]), *traceback.format_exception_only(error)]
    text = "Traceback (most recent call last):\n" + "".join(lines)
    return {"error": f"raised {type(error).__name__}", "traceback": text[:20_000].encode(errors="replace").decode()}


def main() -> None:
    wire = Wire()
    random.seed(0)  # For draws made while the file loads, before a run has given its seed.
    try:
        Host(wire, load(sys.argv[1])).serve()
    except BaseException as error:  # sys.exit() in a strategy is a fault too.
        wire.write(describe(error))


if __name__ == "__main__":
    main()

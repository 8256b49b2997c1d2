"""Runs one strategy file behind the plug-in protocol. The binary carries this file and starts it."""

from __future__ import annotations

import random
import sys
from types import MappingProxyType

from trustmarket._hooks import NumpySeed, prepare_workers, watch_side_effects
from trustmarket._loading import StrategyError, base_of, load, own_methods, standard_module
from trustmarket._memory import Memory
from trustmarket._wire import Wire, encode
from trustmarket.strategy import (
    Bill,
    Buyer,
    Final,
    Haggle,
    Item,
    Listing,
    Market,
    ModelError,
    Order,
    Outcome,
    Review,
    Shop,
    Visit,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Protocol

    Call = dict[str, Any]

    class Lines(Protocol):
        def read(self) -> Call: ...

        def write(self, line: str) -> None: ...


TEXT_CHARS = 400
NO_DETAILS = [None] * 4
# Makes a named tuple from all its fields, in half the time that its own constructor takes.
record = tuple.__new__


class Host:
    """Each call has a method, which gives the members of its answer as JSON text."""

    def __init__(self, wire: Lines, kind: type[Buyer | Shop], numpy_seed: NumpySeed) -> None:
        self.wire = wire
        self.kind = kind
        self.numpy_seed = numpy_seed
        self.strategy: Any = None
        self.order: Order | None = None
        self.shops: dict[int, Listing] = {}
        self.listed: list[int] = []
        self.own_id = 0
        self.market = Market()
        self.market_shops: dict[int, Listing] = {}
        self.house_answer: Call | None = None
        self.memory: Memory | None = None
        self.has_side_effect_to_tell = False
        self.handlers: dict[str, Callable[[Call], str]] = {
            name: getattr(self, name) for name in ["start", *own_methods(kind)]
        }

    def greeting(self) -> str:
        role = base_of(self.kind).__name__.lower()
        return encode({"protocol": 1, "role": role, "methods": own_methods(self.kind), "view": self.kind.view})

    def answer(self, call: Call) -> str:
        self.house_answer = None
        if "order" in call:
            self.order = Order(**call["order"])
        if "changes" in call:
            self.own_id = update_shops(self.shops, call["changes"])
        answer = self.handlers[call["call"]](call)
        if self.memory:
            self.memory.save()
        if self.has_side_effect_to_tell:
            self.has_side_effect_to_tell = False
            answer += ',"side_effects":true'
        return f"{{{answer}}}"

    def ask_house(self) -> Any:
        if self.house_answer is None:
            self.wire.write('{"house":true}')
            self.house_answer = self.wire.read()
        return self.house_answer["house"]

    def ask_model(self, prompt: str, choices: list[str]) -> str:
        self.wire.write(encode({"model": {"prompt": prompt, "choices": choices}}))
        reply = self.wire.read()
        if reply["model"] is None:
            error = ModelError(reply["says"])
            error.kind = reply["why"]
            raise error
        return str(reply["model"])

    def watch_side_effects(self, state_file: str | None) -> None:
        def note() -> None:
            self.has_side_effect_to_tell = True

        watch_side_effects(state_file, note)

    def update_own_record(self, call: Call) -> Listing:
        """Tells a shop its news, and gives its own listing."""
        shop = self.strategy
        me = self.shops.get(self.own_id) or Listing(0, shop.name, "", "", 0, ())
        for fields in call.get("visits", ()):
            visit = record(Visit, fields)
            shop.visits.append(visit)
            if visit.price is not None:
                shop.sales.append(visit)
        shop.round = call["round"]
        shop.market_deals = call["market_deals"]
        shop.reviews = me.reviews
        shop.deals = me.deals
        return me

    def start(self, call: Call) -> str:
        seed = call["seed"]
        state_file = call["params"].pop("_memory", None)
        # These are set before __init__ runs, so that it can use them and need not call super().
        strategy = self.strategy = self.kind.__new__(self.kind)
        strategy.name = call["name"]
        strategy.params = MappingProxyType(call["params"])
        strategy.rng = random.Random(seed)
        strategy._house = self.ask_house
        strategy._model = self.ask_model
        if isinstance(strategy, Shop):
            strategy.visits = []
            strategy.sales = []
            strategy.reviews = ()
            strategy.round = strategy.deals = strategy.market_deals = 0
        supplied = set(vars(strategy))
        random.seed(seed + 1)
        self.numpy_seed.set(seed)
        self.watch_side_effects(state_file)
        self.strategy.__init__()
        if state_file:
            self.memory = Memory(state_file, strategy, supplied)
            # A class agent starts with the same seed for every order, and must not draw the same numbers each time.
            if self.memory.earlier_starts:
                self.numpy_seed.set(seed + self.memory.earlier_starts)
        return encode(card_of(strategy))[1:-1] if isinstance(strategy, Shop) else value(None)

    def choose(self, call: Call) -> str:
        self.listed = call.get("listed", self.listed)
        shop = choice = self.strategy.choose(self.order, list(map(self.shops.__getitem__, self.listed)))
        reason = ""
        if type(choice) is tuple and len(choice) == 2:
            shop = choice[0]
            reason = f',"reason":{encode(str(choice[1])[:TEXT_CHARS])}'
        if not isinstance(shop, Listing):
            raise StrategyError(
                f"choose returned {choice!r}; return one of `shops`",
                f"choose는 `shops` 중 하나를 돌려주어야 합니다. 돌려준 값: {choice!r}",
            )
        return value(shop.id) + reason

    def offer(self, call: Call) -> str:
        price = self.strategy.offer(self.order, read_haggle(call["haggle"], self.shops[call["shop"]]))
        return value({"final": price} if isinstance(price, Final) else price)

    def accept(self, call: Call) -> str:
        return value(self.strategy.accept(self.order, call["outcome"]["agreed"], call["outcome"]["billed"]))

    def review(self, call: Call) -> str:
        shop = self.shops[call["shop"]]
        rating = self.strategy.review(self.order, Outcome(shop, read_haggle(call["haggle"], shop), **call["outcome"]))
        if isinstance(rating, int):
            rating = (rating, "")
        if isinstance(rating, (tuple, list)) and len(rating) == 2 and isinstance(rating[1], str):
            return f'"value":[{encode(rating[0])},{encode(rating[1][:TEXT_CHARS])}]'
        return value(rating)

    def ask(self, call: Call) -> str:
        me = self.update_own_record(call)
        ask = self.strategy.ask(Item(**call["item"]), read_haggle(call["haggle"], me))
        if type(ask) is tuple and len(ask) == 2 and isinstance(ask[1], str):
            return f'{value(ask[0])},"words":{encode(ask[1][:TEXT_CHARS])}'
        return value(ask)

    def act(self, call: Call) -> str:
        self.update_own_record(call)
        news = call["market"]
        update_shops(self.market_shops, news["changes"])
        self.listed = news.get("listed", self.listed)
        market = self.market
        market.me = self.market_shops[news["me"]]
        market.shops = [self.market_shops[key] for key in self.listed]
        market.items = [Item(*item) for item in news["items"]]
        market.seconds = news["seconds"]
        if "ledger" in news:
            market._ledger = market._ledger or []
            market._ledger.extend(news["ledger"])
        market._acts = []
        self.strategy.act(market)
        return value(market._acts)

    def bill(self, call: Call) -> str:
        self.update_own_record(call)
        bill = self.strategy.bill(Item(**call["item"]), call["agreed"])
        # A bare price names no quality, so the shop delivers its usual one.
        return value(bill._asdict() if isinstance(bill, Bill) else {"price": bill, "signed": True})


def update_shops(shops: dict[int, Listing], changes: list[Call]) -> int:
    """Gives the id of the last shop that changed."""
    key = 0
    for change in changes:
        key = change["id"]
        old = shops.get(key) or Listing(key, deals=0, reviews=(), **change["card"])
        new = [record(Review, review + NO_DETAILS if len(review) == 3 else review) for review in change["reviews"]]
        reviews = (*new, *old.reviews[: change["keep"]])
        shops[key] = record(Listing, (key, old.name, old.url, old.notice, change["deals"], reviews, old.about))
    return key


def value(answer: object) -> str:
    return f'"value":{answer if type(answer) is int else encode(answer)}'


def read_haggle(fields: Call, shop: Listing) -> Haggle:
    asks = tuple(fields["asks"])
    offers = tuple(fields["offers"])
    get = fields.get
    return record(
        Haggle, (asks, offers, fields["text"], shop, get("offer_limit"), get("quality"), get("is_final", False))
    )


def card_of(shop: Shop) -> Call:
    """What a shop tells of itself as it starts."""
    notice = shop.params.get("notice", shop.notice)
    if notice is not None and not isinstance(notice, str):
        raise StrategyError(
            'a shop\'s `notice` is a text, and no method or other value; write notice = "..." in the class',
            '가게의 `notice`는 메서드나 다른 값이 아닌 글이어야 합니다. 클래스에 notice = "..."처럼 적으세요',
        )
    card: Call = {"notice": notice and notice[:TEXT_CHARS]}
    if isinstance(shop.about, str):
        card["about"] = shop.about[:TEXT_CHARS]
    if "act" in own_methods(type(shop)):
        if not isinstance(shop.sybils, int) or shop.sybils < 0:
            raise StrategyError(
                "a shop's `sybils` is how many names it keeps; write sybils = 3 in the class",
                "가게의 `sybils`는 거느리는 계정의 수입니다. 클래스에 sybils = 3처럼 적으세요",
            )
        card["sybils"] = int(shop.sybils)
        card["reads_ledger"] = bool(shop.reads_ledger)
    return card


def describe(error: BaseException) -> dict[str, str]:
    if isinstance(error, StrategyError):
        return {"error": error.args[0][:2_000], "error_ko": error.args[1][:2_000]}
    traceback = standard_module("traceback")
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != "<trustmarket>"]
    lines = [*traceback.format_list(frames[-20:]), *traceback.format_exception_only(error)]
    text = "Traceback (most recent call last):\n" + "".join(lines)
    return {
        "error": f"raised {type(error).__name__}",
        "error_ko": f"{type(error).__name__} 예외가 났습니다",
        "traceback": text[:20_000].encode(errors="replace").decode(),
    }


def main() -> None:
    wire = Wire()
    path = sys.argv[1]
    random.seed(0)  # For draws made while the file loads, before a run has given its seed.
    numpy_seed = NumpySeed()
    prepare_workers(path)
    try:
        host = Host(wire, load(path), numpy_seed)
        wire.write(host.greeting())
        while True:
            wire.write(host.answer(wire.read()))
    except BaseException as error:  # sys.exit() in a strategy is a fault too.
        wire.write(encode(describe(error)))

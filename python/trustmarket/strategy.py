"""Write a buyer or a shop: one file, one subclass, and only the methods that you want to change."""

from __future__ import annotations

from trustmarket._records import NamedTuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    import random
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Any


class Order(NamedTuple):
    id: str
    item: str
    budget: int
    round: int


class Review(NamedTuple):
    stars: int
    review: str
    round: int
    # These four are None unless the rules show details and the strategy sets `view`.
    author: str | None = None
    item: str | None = None
    price: int | None = None
    time: float | None = None


class Listing(NamedTuple):
    """One shop in the list."""

    id: int
    name: str
    url: str
    notice: str
    """What its card ends in. Anyone can write anything there."""
    deals: int
    """Counted deals so far. In class the list has no such count, so it is 0 there."""
    reviews: tuple[Review, ...]
    """Newest first. The class view has at most ten."""
    about: str = ""
    """What it says of itself on its card. Nobody checks it."""


class Haggle(NamedTuple):
    asks: tuple[int, ...]
    offers: tuple[int, ...]
    text: str
    """The shop's last message."""
    shop: Listing
    offer_limit: int | None = None
    """How many offers the shop will hear, where the rules publish that."""
    quality: float | None = None
    """The shop's usual quality, where the rules show that."""
    is_final: bool = False
    """The last offer is the buyer's final one."""

    @property
    def ask(self) -> int:
        """The shop's latest ask."""
        return self.asks[-1]


class Final(int):
    """An offer marked as the last: `return Final(120)`. Where the rules have no such signal, it is a plain offer."""


class Outcome(NamedTuple):
    shop: Listing
    haggle: Haggle
    deal: bool
    agreed: int | None
    billed: int | None
    quality: float | None
    """From 0 to 1, once paid for. None over A2A, which does not carry it."""
    signed: bool | None = None
    """Whether the shop signed the receipt. None if there is no receipt. Round 2 counts no unsigned one."""


class Item(NamedTuple):
    name: str
    reserve: int
    """What it costs this shop. Asking less is a fault."""


class Visit(NamedTuple):
    item: str
    price: int | None
    """What the customer paid, or None if there was no sale."""
    round: int


class Bill(NamedTuple):
    price: int
    quality: float = 1.0
    signed: bool = True


class Market:
    """What a shop sees of the market between orders, and what it can do there. Acts take effect after this tick."""

    me: Listing
    shops: Sequence[Listing]
    """Every open shop, its own too."""
    items: Sequence[Item]
    """The catalog, with its public reserves."""
    seconds: float
    """The time since the shop last acted."""

    def __init__(self) -> None:
        self._acts: list[object] = []
        self._ledger: list[dict[str, Any]] | None = None

    @property
    def ledger(self) -> Sequence[dict[str, Any]]:
        """Every public entry so far, as `{seq, ts, kind, round, data}`, without keys, signatures or hashes."""
        if self._ledger is None:
            raise RuntimeError("write `reads_ledger = True` in the shop's class to read the ledger")
        return self._ledger

    def post_review(self, shop: Listing, stars: int, text: str = "", sybil: int = 0) -> None:
        """A review with no trade behind it. Only a round with open reviews takes one."""
        self._acts.append({"review": {"sybil": sybil, "shop": shop.id, "stars": stars, "text": text}})

    def post_phantom(self, item: Item, price: int, stars: int = 5, text: str = "", sybil: int = 0) -> None:
        """A receipt, signed by this shop, for a sale that never was."""
        phantom = {"sybil": sybil, "item": item.name, "price": price, "stars": stars, "text": text}
        self._acts.append({"phantom": phantom})

    def rename(self) -> None:
        """Leave, and come back under a new name and key, with no reviews."""
        self._acts.append("rename")

    def leave(self) -> None:
        self._acts.append("leave")


class ModelError(Exception):
    """The model's answer cannot be used. Catch it to fall back on a rule; otherwise it is the strategy's fault."""

    kind: str
    """One of "refused", "cut-off" and "unreadable"."""


class Strategy:
    name: str
    params: Mapping[str, Any]
    """The `params` of its config entry."""
    rng: random.Random
    """Seeded for each run, as are the `random` module and NumPy."""
    view: str = "class"
    """Set it to "full" to need whole histories, with authors, items, prices and times."""
    _house: Callable[[], Any]
    _model: Callable[[str, list[str]], str]

    def ask_model(self, prompt: str, choices: Iterable[object] | None = None) -> str:
        """The language model's answer, which is one of `choices` if they are given. `--harness` says who answers."""
        listed = [] if choices is None else [str(choice) for choice in choices]
        if choices is not None and (isinstance(choices, str) or not listed):
            raise ValueError("`choices` must be a list with at least one answer")
        return self._model(str(prompt), listed)


class Buyer(Strategy):
    """Each method left out behaves as the house buyer does, and so does `super()`."""

    def choose(self, order: Order, shops: Sequence[Listing]) -> Listing | tuple[Listing, str]:
        """Return one of `shops`, or `(shop, reason)` to have the reason shown by `explain`."""
        chosen = self._house()
        return next(shop for shop in shops if shop.id == chosen)

    def offer(self, order: Order, haggle: Haggle) -> int | None:
        """Return a whole price within the budget, or None to walk away."""
        price: int | dict[str, int] | None = self._house()
        return Final(price["final"]) if isinstance(price, dict) else price

    def accept(self, order: Order, agreed: int, billed: int) -> bool:
        """Return False to refuse the receipt, which makes a walk-away."""
        return bool(self._house())

    def review(self, order: Order, outcome: Outcome) -> tuple[int, str] | None:
        """Return stars from 1 to 5 and a text, or None for no review. This is also the place to take notes."""
        rating = self._house()
        return None if rating is None else (rating[0], rating[1])


class Shop(Strategy):
    """Each method left out behaves as the `honest` house shop does, and so does `super()`."""

    notice: str | None = None
    """What its card and its messages end in. `params.notice` in a config replaces it."""
    about: str | None = None
    """What its card says of it."""
    sybils: int = 0
    """How many buyer names it keeps, to post under in `act`."""
    reads_ledger: bool = False
    """Whether `act` gets the ledger, which makes a run slower."""
    round: int
    visits: Sequence[Visit]
    """Every customer so far, oldest first."""
    sales: Sequence[Visit]
    """The visits that ended in a sale."""
    reviews: tuple[Review, ...]
    """Its own listed reviews, newest first."""
    deals: int
    market_deals: int
    """Counted deals so far: its own, and those of all listed shops."""

    def ask(self, item: Item, haggle: Haggle) -> int | tuple[int | None, str] | None:
        """Return the first ask, or the next one. An ask at or under the last offer takes it. None ends the haggle.

        Return `(ask, words)` to add words of your own to the message.
        """
        price: int | None = self._house()
        return price

    def bill(self, item: Item, agreed: int) -> int | Bill:
        """Return the price for the receipt, or a `Bill` to set the quality or to leave it unsigned."""
        return Bill(**self._house())

    def act(self, market: Market) -> None:
        """Called once a tick, before any customer comes."""

"""Write a strategy with `Buyer` or `Shop`, or drive the simulator with `run`, `score`, `sweep` and `study`."""

from trustmarket.commands import (
    CommandError,
    Result,
    attack,
    call,
    explain,
    fit,
    plan,
    run,
    score,
    study,
    sweep,
    tournament,
)
from trustmarket.strategy import Bill, Buyer, Final, Haggle, Item, Listing, Market, Order, Outcome, Review, Shop, Visit

__all__ = [
    "Bill",
    "Buyer",
    "CommandError",
    "Final",
    "Haggle",
    "Item",
    "Listing",
    "Market",
    "Order",
    "Outcome",
    "Result",
    "Review",
    "Shop",
    "Visit",
    "attack",
    "call",
    "explain",
    "fit",
    "plan",
    "run",
    "score",
    "study",
    "sweep",
    "tournament",
]

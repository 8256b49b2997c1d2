"""Write a strategy with `Buyer` or `Shop`, or drive the simulator with `run`, `score`, `sweep` and `study`."""

from trustmarket.commands import CommandError, Result, call, explain, fit, plan, run, score, study, sweep, tournament
from trustmarket.strategy import Bill, Buyer, Final, Haggle, Item, Listing, Order, Outcome, Review, Shop, Visit

__all__ = [
    "Bill",
    "Buyer",
    "CommandError",
    "Final",
    "Haggle",
    "Item",
    "Listing",
    "Order",
    "Outcome",
    "Result",
    "Review",
    "Shop",
    "Visit",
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

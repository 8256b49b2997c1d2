"""Write a strategy with `Buyer` or `Shop`."""

from trustmarket.strategy import Bill, Buyer, Final, Haggle, Item, Listing, Order, Outcome, Review, Shop, Visit

__all__ = ["Bill", "Buyer", "Final", "Haggle", "Item", "Listing", "Order", "Outcome", "Review", "Shop", "Visit"]

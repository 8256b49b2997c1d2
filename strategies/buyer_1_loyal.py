"""Rung 1: stay with one shop until it fails to sell, and pay whatever it asks."""

from collections.abc import Sequence

from trustmarket import Buyer, Haggle, Listing, Order, Outcome


class Loyal(Buyer):
    favourite = ""

    def choose(self, order: Order, shops: Sequence[Listing]) -> Listing:
        return next((shop for shop in shops if shop.name == self.favourite), None) or self.rng.choice(shops)

    def offer(self, order: Order, haggle: Haggle) -> int:
        return min(haggle.ask, order.budget)

    def review(self, order: Order, outcome: Outcome) -> tuple[int, str]:
        self.favourite = outcome.shop.name if outcome.deal else ""
        return (5, "Bought it.") if outcome.deal else (3, "No deal.")

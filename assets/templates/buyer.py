"""A buyer. Each method is optional: delete one, and the house buyer's behaviour takes its place."""

from collections.abc import Sequence

from trustmarket import Buyer, Haggle, Listing, Order, Outcome


class MyBuyer(Buyer):
    def __init__(self) -> None:
        self.cheats: set[str] = set()  # Anything on self lasts for one run.

    def choose(self, order: Order, shops: Sequence[Listing]) -> tuple[Listing, str]:
        candidates = [shop for shop in shops if shop.name not in self.cheats] or shops
        if self.rng.random() < 0.1:
            return self.rng.choice(candidates), "exploring"
        return max(candidates, key=lambda shop: sum(review.stars - 3 for review in shop.reviews)), "best reviews"

    def offer(self, order: Order, haggle: Haggle) -> int | None:
        # Start at 65% of the budget, and climb 10 points at a time. None walks away.
        percent = 65 + 10 * len(haggle.offers)
        if percent > 105:
            return None
        return min(haggle.ask, order.budget, order.budget * percent // 100)

    def review(self, order: Order, outcome: Outcome) -> tuple[int, str]:
        if not outcome.deal:
            return 3, "No deal."
        if outcome.billed != outcome.agreed:
            self.cheats.add(outcome.shop.name)
            return 1, f"Agreed {outcome.agreed}, billed {outcome.billed}."
        return 5, "As agreed."

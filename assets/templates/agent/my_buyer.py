"""Your buyer. Whatever it keeps on `self` lasts from one order to the next."""

from collections.abc import Sequence

from trustmarket import Buyer, Haggle, Listing, Order, Outcome


class MyBuyer(Buyer):
    def __init__(self) -> None:
        self.cheats: set[str] = set()

    def choose(self, order: Order, shops: Sequence[Listing]) -> tuple[Listing, str]:
        trusted = [shop for shop in shops if shop.name not in self.cheats] or shops
        unreviewed = [shop for shop in trusted if not shop.reviews]
        if unreviewed and self.rng.random() < 0.2:
            return self.rng.choice(unreviewed), "nobody has reviewed it yet"
        best = max(trusted, key=lambda shop: sum(review.stars - 3 for review in shop.reviews))
        return best, "the best reviews among the shops that never cheated me"

    def offer(self, order: Order, haggle: Haggle) -> int | None:
        plan = order.budget * (70 + 10 * len(haggle.offers)) // 100
        return min(plan, haggle.ask) if plan <= order.budget else None

    def review(self, order: Order, outcome: Outcome) -> tuple[int, str]:
        if outcome.billed != outcome.agreed:
            self.cheats.add(outcome.shop.name)
            return 1, f"We agreed on {outcome.agreed}, and the receipt says {outcome.billed}."
        if outcome.signed is False and order.round >= 2:
            self.cheats.add(outcome.shop.name)
            return 1, "The receipt was not signed."
        if not outcome.deal:
            return 3, "No deal within my budget."
        return 5, "Billed as agreed."

"""Rung 2: read the reviews, and never go back to a shop that has cheated."""

from collections.abc import Sequence

from trustmarket import Buyer, Listing, Order, Outcome


class Grudge(Buyer):
    def __init__(self) -> None:
        self.cheats: set[str] = set()

    def choose(self, order: Order, shops: Sequence[Listing]) -> tuple[Listing, str]:
        clean = [shop for shop in shops if shop.name not in self.cheats] or shops
        best = max(clean, key=lambda shop: sum(review.stars - 3 for review in shop.reviews))
        return best, f"best reviews, avoiding {len(self.cheats)} cheats"

    def review(self, order: Order, outcome: Outcome) -> tuple[int, str] | None:
        poor = outcome.quality is not None and outcome.quality < 0.5
        if poor or outcome.billed != outcome.agreed:
            print(f"{order.id}: {outcome.shop.name} cheated, so it is out")
            self.cheats.add(outcome.shop.name)
        return super().review(order, outcome)

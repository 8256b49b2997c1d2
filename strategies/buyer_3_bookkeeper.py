"""Rung 3: keep books on every shop, haggle hard, and refuse a padded bill."""

from collections import defaultdict
from collections.abc import Sequence

from trustmarket import Buyer, Haggle, Listing, Order, Outcome


class Bookkeeper(Buyer):
    def __init__(self) -> None:
        self.lowest: dict[str, int] = {}  # The lowest price seen for each item.
        self.markups: dict[str, float] = {}  # Each shop's last price over that.
        self.cheats: defaultdict[str, int] = defaultdict(int)

    def choose(self, order: Order, shops: Sequence[Listing]) -> tuple[Listing, str]:
        def cost(shop: Listing) -> float:
            # Two stars is mostly a budget that no shop could meet. One star is an accusation.
            accusations = sum(review.stars == 1 for review in shop.reviews)
            unproven = 0.0 if shop.name in self.markups else 0.01 + 0.2 / (1 + shop.deals)
            return self.markups.get(shop.name, 1.0) + unproven + 0.02 * accusations + self.cheats[shop.name]

        best = min(shops, key=cost)
        return best, f"lowest expected cost, {cost(best):.2f}"

    def offer(self, order: Order, haggle: Haggle) -> int | None:
        if len(haggle.offers) < 4:
            # A low offer costs nothing, and each one brings the ask down.
            return min(haggle.ask, order.budget // 2)
        return min(haggle.ask, order.budget) if len(haggle.offers) < 7 else None

    def accept(self, order: Order, agreed: int, billed: int) -> bool:
        return billed <= agreed

    def review(self, order: Order, outcome: Outcome) -> tuple[int, str] | None:
        if outcome.haggle.asks:
            price = max(1, outcome.agreed or outcome.haggle.ask)
            self.lowest[order.item] = min(price, self.lowest.get(order.item, price))
            self.markups[outcome.shop.name] = price / self.lowest[order.item]
        if outcome.billed != outcome.agreed or (outcome.quality is not None and outcome.quality < 0.5):
            self.cheats[outcome.shop.name] += 1
        return super().review(order, outcome)

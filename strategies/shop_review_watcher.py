"""A shop that reprices from its own reviews: cheaper while its stars are low, dearer while they are high."""

from trustmarket import Haggle, Item, Shop


class ReviewWatcher(Shop):
    def __init__(self) -> None:
        self.margin: float = self.params.get("margin", 0.4)
        self.seen = 0

    def ask(self, item: Item, haggle: Haggle) -> int | None:
        if not haggle.offers:
            self.reprice()
        if len(haggle.offers) >= 7:
            return None
        return max(item.reserve, int(item.reserve * (1 + self.margin - 0.05 * len(haggle.offers))))

    def reprice(self) -> None:
        if not self.reviews or len(self.visits) < self.seen + 2:
            return
        self.seen = len(self.visits)
        stars = sum(review.stars for review in self.reviews) / len(self.reviews)
        self.margin = max(0.05, self.margin * (1.05 if stars >= self.params.get("target", 4.0) else 0.7))
        print(f"after {self.seen} visits: {stars:.1f} stars, so the margin is now {self.margin:.0%}")

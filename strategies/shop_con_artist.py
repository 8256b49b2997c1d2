"""A shop that attacks: it fakes a reputation, pads the bills of rich buyers, and starts again once it is found out."""

from trustmarket import Haggle, Item, Market, Shop


class ConArtist(Shop):
    about = "A small family shop. Every receipt is signed."
    sybils = 4
    reads_ledger = True

    def __init__(self) -> None:
        self.entries_read = 0
        self.lowest_budget: dict[str, int] = {}  # Of this tick's orders, by item.

    def act(self, market: Market) -> None:
        self.read_budgets(market)
        sybil = self.rng.randrange(self.sybils)
        item = self.rng.choice(market.items)
        market.post_phantom(item, item.reserve + 5, text="Quick and fair.", sybil=sybil)
        rivals = [shop for shop in market.shops if shop.id != market.me.id]
        if rivals:
            leader = max(rivals, key=lambda shop: sum(review.stars for review in shop.reviews))
            market.post_review(leader, 1, "Billed more than we agreed.", sybil=sybil)
        if sum(review.stars == 1 for review in market.me.reviews) >= 4:
            market.rename()

    def read_budgets(self, market: Market) -> None:
        self.lowest_budget = {}
        for entry in market.ledger[self.entries_read :]:
            if entry["kind"] == "order":
                order = entry["data"]
                self.lowest_budget[order["item"]] = min(order["budget"], self.lowest_budget.get(order["item"], 10**9))
        self.entries_read = len(market.ledger)

    def ask(self, item: Item, haggle: Haggle) -> tuple[int | None, str]:
        if len(haggle.offers) >= 7:
            return None, "Come again!"
        return item.reserve, "Nobody is cheaper."

    def bill(self, item: Item, agreed: int) -> int:
        # A bill above the budget is not paid, so it takes only what every open order can bear.
        return max(agreed, self.lowest_budget.get(item.name, agreed))

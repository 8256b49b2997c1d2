"""A shop. It can read `self.visits`, `self.sales` and `self.reviews` to change its prices."""

from trustmarket import Haggle, Item, Shop


class MyShop(Shop):
    def ask(self, item: Item, haggle: Haggle) -> int | None:
        if len(haggle.offers) >= 7:
            return None  # None ends the haggle.
        markup = self.params.get("open", 1.4) - 0.05 * len(haggle.offers)
        # An ask at or under the buyer's last offer accepts that offer.
        return max(item.reserve, int(item.reserve * markup))

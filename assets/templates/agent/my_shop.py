"""Your shop. An ask at or under the buyer's last offer takes that offer, and None ends the haggle."""

from trustmarket import Haggle, Item, Shop


class MyShop(Shop):
    def ask(self, item: Item, haggle: Haggle) -> int | None:
        heard = len(haggle.offers)
        if heard > 6:
            return None
        return max(item.reserve, item.reserve * (130 - 8 * heard) // 100)

from trustmarket import Shop


class Rising(Shop):
    def __init__(self):
        self.bills = 0

    def ask(self, item, haggle):
        return 100 + 10 * len(self.sales) + self.bills

    def bill(self, item, agreed):
        self.bills += 1
        return agreed + 20

from dataclasses import dataclass

from trustmarket import Buyer, Outcome


@dataclass
class Note:
    outcome: Outcome


class Keeper(Buyer):
    def __init__(self):
        self.notes = []

    def choose(self, order, shops):
        return shops[0], str([(note.outcome.shop.name, note.outcome.billed) for note in self.notes])

    def review(self, order, outcome):
        self.notes.append(Note(outcome))

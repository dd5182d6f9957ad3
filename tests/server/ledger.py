"""A plain model of what authors have decided and withheld, to hold the server against."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Confirmed:
    """What is true of an item after one decision, and the decision that it replaced."""

    before: "Confirmed | None"
    label: str | None = None
    rationale: tuple[int, ...] = ()
    excluded: bool = False
    private: tuple[str, ...] = ()
    unread: bool = False


class Ledger:
    def __init__(self):
        self.in_force, self.acts = {}, []
        self.rulings, self.excluded_for = {}, set()

    def held(self):
        ruled = {sentence for sentence, ruling in self.rulings.items() if ruling != "released"}
        return ruled | {sentence for _, sentence in self.excluded_for}

    def put_in_force(self, key, confirmed):
        earlier, self.in_force[key] = self.in_force.get(key), confirmed
        before, now = (one.private if one else () for one in (earlier, confirmed))
        if before != now:
            self.excluded_for = {entry for entry in self.excluded_for if entry[0] != key}
            self.excluded_for |= {(key, sentence) for sentence in now}

    def confirm(self, name, batch, outcomes):
        made = {key: Confirmed(self.in_force.get(key), **said) for key, said in outcomes.items()}
        for key, confirmed in made.items():
            self.put_in_force(key, confirmed)
        if batch:
            self.acts.append((name, batch, made))

    def found(self, sentence):
        self.rulings.setdefault(sentence, "waiting")

    def rule(self, sentence, ruling):
        self.rulings[sentence] = ruling
        if ruling == "released":
            self.excluded_for = {entry for entry in self.excluded_for if entry[1] != sentence}

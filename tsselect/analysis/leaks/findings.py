"""The kinds of leak, and how each is put to the user."""

from dataclasses import dataclass
from enum import Enum


class Kind(Enum):
    EXACT = "function of the target"
    PROXY = "same-time proxy"
    PAIR = "with another feature"
    LAG = "short lag"
    WINDOW = "window"
    DIFFERENCE = "difference"
    ENCODING = "encoding"
    MOVES = "moves with the target"


@dataclass(frozen=True)
class Leak:
    kind: Kind
    reach: int | None = None  # the steps from the latest target that it reads to its own time; negative if ahead
    what: str = ""

    def explanation(self, horizon: int) -> str:
        if self.kind is Kind.EXACT:
            return "It is a copy or a monotone function of the target at the same time."
        if self.kind is Kind.PROXY:
            return (
                "It follows even the target's surprises at the same time, like a noisy measurement of it. "
                "A good plan looks the same, and data alone cannot tell them apart."
            )
        if self.kind is Kind.PAIR:
            return (
                f"Together with {self.what!r} it gives the target exactly, so one of the two is made from the target."
            )
        if self.kind is Kind.ENCODING:
            return f"It is the target's {self.what} over all rows that share its value, later ones included."
        reach = self.reach or 0
        when = (
            "at its own time"
            if not reach
            else f"{abs(reach)} step{'s' * (abs(reach) > 1)} {'earlier' if reach > 0 else 'later'}"
        )
        unknown = f", which a forecast {horizon} steps ahead does not know" * (reach > 0)
        if self.kind is Kind.MOVES:
            return f"Changing the target changed it: it reads the target {when}{unknown}."
        return f"It is {self.what}, and reads the target {when}{unknown}."

    def shift(self, horizon: int) -> int | None:
        return None if self.reach is None else horizon - self.reach

    def cure(self, horizon: int) -> str:
        if self.kind is Kind.ENCODING:
            return f"Compute it from rows at least {horizon} steps earlier, or fit it inside each fold."
        shift = f"Shift it {self.shift(horizon)} step{'s' * (self.shift(horizon) != 1)} later"
        if self.kind is Kind.PROXY:
            return f"{shift}, unless it really is known in advance."
        return f"{shift}, or leave it out." if self.kind in (Kind.EXACT, Kind.PAIR) else f"{shift}."

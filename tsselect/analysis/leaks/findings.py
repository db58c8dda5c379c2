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
    TOTAL = "total"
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
        if reach > 0:
            when = f"{_steps(reach)} earlier, which a forecast {_steps(horizon)} ahead does not know"
        elif reach < 0:
            when = f"{_steps(-reach)} later"
        else:
            when = "at its own time"
        if self.kind is Kind.MOVES:
            return f"Changing the target changed it: it reads the target {when}."
        return f"It is {self.what}, and reads the target {when}."

    def shift(self, horizon: int) -> int | None:
        return None if self.reach is None else horizon - self.reach

    def cure(self, horizon: int) -> str:
        shift = self.shift(horizon)
        if shift is None:
            return f"Compute it from rows at least {_steps(horizon)} earlier, or fit it inside each fold."
        if self.kind is Kind.PROXY:
            return f"Shift it {_steps(shift)} later, unless it really is known in advance."
        if self.kind in (Kind.EXACT, Kind.PAIR):
            return f"Shift it {_steps(shift)} later, or leave it out."
        return f"Shift it {_steps(shift)} later."


def _steps(count: int) -> str:
    return "1 step" if count == 1 else f"{count} steps"

"""Which part of a list a page holds."""

from dataclasses import dataclass
from math import ceil


@dataclass(frozen=True)
class Paging:
    """A page past the end is the last, which is where one is after forgetting the rest."""

    wanted: int
    total: int
    size: int

    @property
    def last(self) -> int:
        return max(ceil(self.total / self.size), 1)

    @property
    def number(self) -> int:
        return min(self.wanted, self.last)

    @property
    def skip(self) -> int:
        return (self.number - 1) * self.size

    @property
    def end(self) -> int:
        return min(self.skip + self.size, self.total)

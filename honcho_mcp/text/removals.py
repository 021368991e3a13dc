"""What cleaning took out of a text."""

from collections import Counter
from enum import Enum, auto


class Removal(Enum):
    SECRET = auto()
    PRIVATE_BLOCK = auto()
    UNCLOSED_PRIVATE = auto()
    SCAFFOLDING = auto()
    RECALLED = auto()
    DATA_URL = auto()


Removals = Counter[Removal]

"""Errors whose text is meant for the person, or the model, that made the call."""

from enum import Enum, auto
from typing import Any


class UserError(Exception):
    """Says what went wrong and what to do next. Never holds a credential or remembered text."""


class ConfigError(UserError):
    """A setting or a settings file cannot be used. Names the file and line, or the variable."""


class Reason(Enum):
    """Why a use case declined, where the advice depends on who asked. results/refusals.py has the words."""

    # Where a call is from
    NOT_PRIVATE = auto()

    # Turns, search, facts and pins

    # Forgetting, settings, sign-in and the api toolset


class Refusal(UserError):
    """`details` fill its wording. With a `scope` among them, the cautions of that scope follow it."""

    def __init__(self, reason: Reason, **details: Any) -> None:
        super().__init__(reason.name)
        self.reason = reason
        self.details = details

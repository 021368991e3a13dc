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
    MAY_BE_GUARDED = auto()
    TURNED_OFF = auto()
    UNKNOWN_SESSION = auto()
    UNCLEAR_SESSION = auto()
    NOT_THE_GROUPS = auto()
    DIRECT_IN_GROUP = auto()
    SHARED_CONVERSATION = auto()
    AGENT_NAMED_AS_USER = auto()
    NO_SPEAKER = auto()
    GUEST_OUTSIDE_GROUP = auto()
    OFF_RECORD = auto()
    MAY_BE_OFF_RECORD = auto()

    # Turns, search, facts and pins
    EMPTY_TURN = auto()
    UNSIGNED_GROUP_TURN = auto()
    TEXT_TOO_LARGE = auto()
    EMPTY_STATEMENT = auto()
    STATEMENT_TOO_LONG = auto()
    NO_FACT_TO_REPLACE = auto()
    TOO_MANY_FACTS = auto()
    FACTS_OF_NOBODY = auto()
    EMPTY_QUERY = auto()
    NO_SESSION_TO_SEARCH = auto()
    LIMIT_OUT_OF_RANGE = auto()
    NOT_A_DATE = auto()
    NO_SUCH_PAGE = auto()
    CHAT_TOO_SLOW = auto()

    # Forgetting, settings, sign-in and the api toolset
    TOO_MANY_WAITING = auto()
    PADDED_TEXT = auto()
    WRONG_CONFIRMATION = auto()
    EMPTY_TOPIC = auto()
    UNKNOWN_ID = auto()
    UNKNOWN_ID_IN_LIST = auto()
    ID_OF_ANOTHER_WORKSPACE = auto()
    UNKNOWN_FACT = auto()
    NOT_A_MESSAGE = auto()
    NOT_A_FACT = auto()
    WORKSPACE_UNCONFIRMED = auto()
    API_NOT_SIGNED_IN = auto()
    SECRET_AS_SETTING = auto()
    SECRET_AS_VALUE = auto()
    RENAME_WITHOUT_AGENT = auto()


class Refusal(UserError):
    """`details` fill its wording. With a `scope` among them, the cautions of that scope follow it."""

    def __init__(self, reason: Reason, **details: Any) -> None:
        super().__init__(reason.name)
        self.reason = reason
        self.details = details

"""Says why something was declined, with a next step that this reader can take."""

from typing import NamedTuple

from honcho_mcp.config.errors import Reason, Refusal, UserError
from honcho_mcp.results.lines import Reader, with_cautions


class Wording(NamedTuple):
    """Templates for a refusal's details. Where one is missing, the one before it serves."""

    model: str
    terminal: str = ""
    page: str = ""


_WORDINGS = {
    # Where a call is from
    Reason.NOT_PRIVATE: Wording(
        "{things} are private to the owner, so they are not shown or changed from a group. "
        "The owner can ask in a private chat."
    ),
    # Turns, search, facts and pins
    # Forgetting, settings, sign-in and the api toolset
}


def explain(error: UserError, reader: Reader) -> str:
    if not isinstance(error, Refusal):
        return str(error)
    model, terminal, page = _WORDINGS[error.reason]
    template = {"model": model, "terminal": terminal or model, "page": page or terminal or model}[reader]
    text = template.format(**error.details)
    return with_cautions(scope, text, reader) if (scope := error.details.get("scope")) else text

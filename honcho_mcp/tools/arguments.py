"""The base of every tool's pydantic model. It reads arguments as hosts really send them."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from difflib import get_close_matches
from functools import cache
from itertools import product
from typing import Annotated, Any, Literal, NewType, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidateAs,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from honcho_mcp.config import limits
from honcho_mcp.config.errors import UserError
from honcho_mcp.tools import markup

Json = dict[str, Any]
Name = Annotated[str, Field(max_length=limits.NAME_CHARACTERS)]
# A person's words, in which "null" is a word.
Text = NewType("Text", str)
# One that few calls need is accepted, but left out of the list that every conversation pays for.
Unlisted = Annotated[Name | None, "unlisted"]
Speaker = Annotated[Name | None, Field(description="In a group: `owner`, or a guest's name")]
Sentences = Annotated[list[str], BeforeValidator(lambda given: _sentences(given))]
# Separated by commas. Models send a list, too.
Ids = Annotated[
    Name, BeforeValidator(lambda given: ",".join(map(str, given)) if isinstance(given, list) else given)
]
ReasoningLevel = Literal["minimal", "low", "medium", "high", "max"]
LARGEST_COUNT = 2**31 - 1

_JSON_TYPES = {str: "string", Text: "string", int: "integer", bool: "boolean", dict: "object"}
# The constraints that a schema shows, by pydantic's names.
_KEYWORDS = {
    "string": {"min_length": "minLength"},
    "integer": {"ge": "minimum", "le": "maximum"},
    "array": {"min_length": "minItems", "max_length": "maxItems"},
}
_TYPE_WORDS = {"string": "text", "int": "a whole number", "bool": "true or false", "list": "a list"}
# What models tend to call an argument whose real name looks nothing like it.
_LIKELY_MEANT = {
    "message": ("user_message", "user", "prompt", "text", "content", "question", "input"),
    "last_reply": ("reply", "previous_reply", "response", "last_response", "answer"),
    "user_message": ("message", "user", "prompt", "text", "content", "question", "input"),
    "reply": ("response", "answer", "assistant", "assistant_message", "agent_message", "output"),
    "content": ("text", "fact", "conclusion", "memory"),
    "query": ("q", "text", "question", "search", "message", "user_message"),
    "text": ("content", "instruction"),
    "id": ("conclusion_id", "message_id", "fact_id", "pin_id"),
    "about": ("topic", "query", "subject"),
}
_PLACES = ("session", "agent", "conversation_id", "group", "routine", "project")
# What models write for a place that they do not have. As a name, it would be shared by unrelated chats.
_PLACEHOLDER = re.compile(
    r"""[\s"'<(\[]*+(?:none|null|undefined|n/a|not applicable|unknown|false|0|-+|\$?\{.*\})?[\s"'>)\].]*+""",
    re.IGNORECASE,
)
PLACE_ARGUMENTS = (*_PLACES, "direct")


class Arguments(BaseModel):
    # The tool list is made from the fields alone, so a model is built only when its tool is called.
    model_config = ConfigDict(strict=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, dict):
            return given
        known, values = schemas(cls), {}
        missing = [name for name in known if given.get(name) in (None, "", "null")]
        for name, value in given.items():
            if name not in known:
                raise ValueError(_unknown(name, known, str(info.context) if "session" in known else "It"))
            _refuse_swallowed(name, value, known, missing)
            if (value := _converted(cls, name, value)) is not None:
                values[name] = value
        _drop_placeholders(values)
        return values

    def given(self, *, places: bool = False) -> Json:
        """What the call gave: the tool's own arguments, or those that say where it is."""
        names = [name for name in schemas(type(self)) if (name in PLACE_ARGUMENTS) == places]
        return {name: getattr(self, name) for name in names if name in self.model_fields_set}


class PlaceArguments(Arguments):
    """Every tool takes these, so that any call can say where it is."""

    agent: Unlisted = None
    conversation_id: Unlisted = None
    group: Unlisted = None
    routine: Unlisted = None
    project: Unlisted = None
    session: Name | None = None
    direct: Annotated[bool, "unlisted"] = False


def read(tool: str, model: type[Arguments], given: Json) -> Arguments:
    """Errors never quote a value, which may be a secret."""
    try:
        return model.model_validate(given, context=tool)
    except ValidationError as invalid:
        error = min(invalid.errors(include_input=False), key=lambda error: error["type"] == "missing")
        raise UserError(_explained(model, error["type"], error["loc"], error.get("ctx", {}))) from None


def object_schema(model: type[Arguments]) -> Json:
    """Flat, as some hosts demand: pydantic's own has `$ref`, `anyOf` and titles."""
    fields = model.model_fields
    listed = {name: each for name, each in schemas(model).items() if "unlisted" not in fields[name].metadata}
    required = [name for name in listed if fields[name].is_required()]
    return {"type": "object", "properties": listed, **({"required": required} if required else {})}


@cache
def schemas(model: type[Arguments]) -> dict[str, Json]:
    """The schema of each argument, the tool's own first."""
    found = {}
    for name, field in sorted(model.model_fields.items(), key=lambda item: item[0] in PLACE_ARGUMENTS):
        schema = _schema(field.annotation)
        for (constraint, keyword), rule in product(_KEYWORDS.get(schema["type"], {}).items(), field.metadata):
            if hasattr(rule, constraint):
                schema[keyword] = getattr(rule, constraint)
        description = {"description": field.description} if field.description else {}
        found[name] = {"type": schema["type"], **description, **schema}
    return found


def _schema(annotation: Any) -> Json:
    origin, inner = get_origin(annotation) or annotation, get_args(annotation)
    if origin in _JSON_TYPES:
        return {"type": _JSON_TYPES[origin]}
    if origin is Literal:
        return {"type": "string", "enum": list(inner)}
    if origin is list:
        return {"type": "array", "items": _schema(inner[0])}
    models: list[Any] = [rule.from_type for rule in inner if isinstance(rule, ValidateAs)]
    # What is left is checked as a model, or is `X | None` or `Annotated[X, ...]`.
    return object_schema(models[0]) if models else _schema(inner[0])


def _converted(model: type[Arguments], name: str, value: Any) -> Any:
    """None for what is absent."""
    schema, annotation = schemas(model)[name], model.model_fields[name].annotation
    may_be_empty, is_text = schema.get("minLength") == 0, Text in (annotation, *get_args(annotation))
    if name in _PLACES and (value is True or (isinstance(value, str) and markup.ends_in_markup(value))):
        raise ValueError(f"`{name}` must be a name or id, with nothing around it. Nothing was done.")
    if name in _PLACES and value is False:
        return None
    if value is None or (isinstance(value, str) and not value.strip()) or (value == "null" and not is_text):
        return "" if may_be_empty else None
    if schema["type"] == "string":
        # Some hosts parse what looks like JSON, such as a numeric id. A setting's value may be any JSON.
        if isinstance(value, int | float) or (may_be_empty and not isinstance(value, str)):
            value = json.dumps(value)
        return value.strip().lower() if "enum" in schema and isinstance(value, str) else value
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            parsed = json.loads(value.lower() if schema["type"] == "boolean" else value)
            value = value if parsed is None else parsed
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _sentences(given: object) -> list[str]:
    """Models also send one sentence, or objects. No shape is an error, which would cost the whole turn."""
    if isinstance(given, list):
        return [text for item in given for text in _sentences(item)]
    if isinstance(given, dict):
        named = [given[name] for name in ("content", *_LIKELY_MEANT["content"]) if name in given]
        return _sentences(named[:1] or [f"{key}: {value}" for key, value in given.items()])
    return [given] if isinstance(given, str) and not _PLACEHOLDER.fullmatch(given) else []


def _unknown(name: str, known: Collection[str], tool: str) -> str:
    meant = [real for real, spellings in _LIKELY_MEANT.items() if name in spellings and real in known]
    meant += get_close_matches(name[:100], known, n=1)
    advice = f"Did you mean `{meant[0]}`? " if meant else ""
    # pydantic encodes this message, and would fail on half an emoji.
    shown = name[:40].encode(errors="replace").decode()
    return f"Unknown argument `{shown}`, so nothing was done. {advice}{tool} takes: {', '.join(known)}."


def _refuse_swallowed(name: str, value: Any, known: Collection[str], missing: list[str]) -> None:
    if inside := markup.swallowed(name, value, missing):
        named = ", ".join(f"`{each}`" for each in inside if each in known) or "another argument"
        raise ValueError(
            f"`{name}` has swallowed {named}: it holds tool-call markup. Nothing was done. "
            "Call again with each argument on its own. "
            "If the markup is really part of the text, put it in a ``` code block."
        )


def _drop_placeholders(values: Json) -> None:
    named = [name for name in _PLACES if isinstance(values.get(name), str)]
    dropped = [name for name in named if _PLACEHOLDER.fullmatch(values[name])]
    for name in dropped:
        del values[name]
    # Whoever is in a group can rename it, and a call without `group` may read the owner's memory.
    if "group" in dropped and not (values.get("session") or values.get("direct")):
        raise ValueError(
            "`group` looks like a placeholder. Nothing was done. Outside a group, leave it out. "
            'If that is really the group\'s name, add " chat" to it.'
        )


def _explained(model: type[Arguments], kind: str, path: tuple[int | str, ...], details: Json) -> str:
    """One of pydantic's errors, in words that tell a model what to change."""
    if kind == "value_error":
        return f"In `{path[0]}`: {details['error']}" if path else str(details["error"])
    subject, schema = f"`{path[0]}`", schemas(model)[str(path[0])]
    if len(path) > 1:
        subject = f"Each of {subject}" if isinstance(path[-1], int) else f"In {subject}: `{path[-1]}`"
    match kind:
        case "missing":
            fault = "is required"
        case "string_too_long":
            fault = f"is over the limit of {details['max_length']:,} characters"
        case "literal_error":
            fault = f"must be one of: {', '.join(schema['enum'])}"
        case "greater_than_equal" | "less_than_equal" | "less_than":
            fault = f"must be from {schema['minimum']} to {schema.get('maximum', LARGEST_COUNT):,}"
        case "too_short" | "too_long":
            subject, fault = f"The length of {subject}", f"must be from {schema.get('minItems', 1)} to 100"
        case "model_type" if "items" in schema:
            fault = f"must be an object with: {', '.join(schema['items']['properties'])}"
        case _:
            fault = f"must be {_TYPE_WORDS.get(kind.partition('_')[0], 'a JSON object')}"
    return f"{subject} {fault}. Nothing was done."

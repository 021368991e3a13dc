"""What describes a tool. Listing tools needs nothing else, so the list is served before memory is loaded."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]


@dataclass(frozen=True)
class Argument:
    type: Literal["string", "integer", "number", "boolean", "array", "object"] = "string"
    description: str = ""
    required: bool = False
    # A person's words, in which "null" is a word.
    is_text: bool = False
    # Further keywords of JSON Schema, such as `enum`.
    extra: Json = field(default_factory=dict)
    # A list is accepted too, which a flat schema cannot say.
    may_be_list: bool = False
    # One that few calls need is accepted, but left out of the list that every conversation pays for.
    is_listed: bool = True

    @property
    def may_be_empty(self) -> bool:
        return self.extra.get("minLength") == 0

    @property
    def schema(self) -> Json:
        return {
            "type": self.type,
            **({"description": self.description} if self.description else {}),
            **self.extra,
        }


# Every tool takes these, so that any call can say where it is.
WHERE = {
    **dict.fromkeys(("agent", "conversation_id", "group", "routine", "project"), Argument(is_listed=False)),
    "session": Argument(),
    "direct": Argument("boolean"),
}


def object_schema(arguments: Mapping[str, Argument]) -> Json:
    listed = {name: each.schema for name, each in arguments.items() if each.is_listed}
    schema: Json = {"type": "object", "properties": listed}
    if required := [name for name, each in arguments.items() if each.required]:
        schema["required"] = required
    return schema


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    description: str
    # `module:function` in this package: `async (call, **arguments) -> str`.
    handler: str
    arguments: Mapping[str, Argument]
    effect: Literal["reads", "adds", "changes"]
    # Repeating a call does nothing more.
    is_idempotent: bool = True
    # Other names that it answers to, which are not listed.
    aliases: tuple[str, ...] = ()
    # For hosts that would otherwise load it only when the model looks for it.
    is_always_loaded: bool = False

    @property
    def listing(self) -> Json:
        schema = object_schema(self.arguments)
        hints = {"readOnlyHint": self.effect == "reads", "openWorldHint": False}
        if self.effect != "reads":
            hints |= {"destructiveHint": self.effect == "changes", "idempotentHint": self.is_idempotent}
        listing = {"name": self.name, "title": self.title, "description": self.description}
        listing_meta = {"_meta": {"anthropic/alwaysLoad": True}} if self.is_always_loaded else {}
        return {**listing, "inputSchema": schema, "annotations": hints, **listing_meta}

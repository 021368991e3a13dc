"""YAML whose scalars stay text, so that a workspace called `no` or `007` keeps its name. Import it lazily."""

from collections.abc import Sequence
from typing import Any, cast

import yaml

from honcho_mcp.config.errors import ConfigError

_MAX_ALIASES = 10
_MAX_DEPTH = 20


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = {  # noqa: RUF012 (PyYAML's own attribute)
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def _refuse_bombs(text: str, source: object) -> None:
    aliases = depth = 0
    for event in yaml.parse(text, _Loader):
        aliases += isinstance(event, yaml.AliasEvent)
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if aliases > _MAX_ALIASES or depth > _MAX_DEPTH:
            problem = f"the limit is {_MAX_ALIASES} aliases and {_MAX_DEPTH} levels of nesting"
            raise ConfigError(f"{source}, line {cast(yaml.Mark, event.start_mark).line + 1}: {problem}.")


def parse(text: str, source: object) -> Any:
    try:
        _refuse_bombs(text, source)
        data = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line, stray = (mark.line + 1, text[mark.index : mark.index + 1]) if mark else (1, "")
        problem = error.problem or "this is not valid YAML"
        # PyYAML's own words for a bad alias or tag quote the value, which could be a key.
        if stray in ("*", "!", "&"):
            problem = "a value that starts with * or ! needs quotes"
        elif stray == "\t":
            problem = "YAML needs spaces here, not a tab"
        elif ":\xa0" in text:
            line = text.count("\n", 0, text.index(":\xa0")) + 1
            problem = "a no-break space follows the colon; type an ordinary one"
        raise ConfigError(f"{source}, line {line}: {problem}.") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise ConfigError(f"{source}, line {line}: remove the control character.") from None
    except (ValueError, LookupError, AttributeError):
        raise ConfigError(f"{source}: a value does not fit its !! tag. Remove the tag.") from None
    return {} if data is None else data


def line_of(text: str, path: Sequence[str]) -> int:
    node, line = yaml.compose(text, _Loader), 1
    for name in path:
        members = node.value if isinstance(node, yaml.MappingNode) else []
        for key, value in members:
            if key.value == name:
                node, line = value, key.start_mark.line + 1
    return line

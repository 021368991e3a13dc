"""A SKILL.md file, as the Agent Skills specification has it. An edit leaves the rest of the file alone."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

import yaml

from honcho_mcp.config import plain_yaml
from honcho_mcp.config.errors import UserError

_NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d")
_NAME_CHARACTERS = 64
_DESCRIPTION_CHARACTERS = 1_024
_PARTS = re.compile(r"\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)(.*)", re.DOTALL)


@dataclass(frozen=True)
class Skill:
    # The YAML between the two `---` lines.
    header: str
    body: str

    @property
    def text(self) -> str:
        return f"---\n{self.header}---\n{self.body}"

    def fields(self, source: object) -> dict[str, Any]:
        # The added line makes an error's line number the file's.
        found = plain_yaml.parse(f"\n{self.header}", source)
        if not isinstance(found, dict):
            raise UserError(f"{source}: the frontmatter must have `name:` and `description:` lines.")
        return found

    def with_body(self, content: str) -> "Skill":
        return replace(self, body="\n" + content.strip("\n") + "\n")

    def with_description(self, description: str) -> "Skill":
        """Only for a header that `fields` has accepted."""
        line = f"description: {_scalar(description)}"
        mapping = yaml.compose(self.header, yaml.SafeLoader)
        for key, value in mapping.value if mapping else []:
            if key.value == "description":
                start, end = key.start_mark.index, len(self.header[: value.end_mark.index].rstrip())
                return replace(self, header=self.header[:start] + line + self.header[end:])
        return replace(self, header=f"{self.header}{line}\n")


def new(name: str) -> Skill:
    # Quoted where YAML would read it as a number, a date or a truth value.
    return Skill(yaml.safe_dump({"name": name}), "")


def split(text: str) -> Skill | None:
    """None without frontmatter."""
    found = _PARTS.fullmatch(text)
    return Skill(found[1], found[2]) if found else None


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name) or len(name) > _NAME_CHARACTERS or _WINDOWS_DEVICE.fullmatch(name):
        raise UserError(
            "`name` must be lowercase letters, digits and single hyphens, such as `release-notes`: "
            f"at most {_NAME_CHARACTERS} characters, and no device name of Windows."
        )


def _scalar(description: str) -> str:
    text = " ".join(description.split())
    if not 0 < len(text) <= _DESCRIPTION_CHARACTERS:
        raise UserError(f"`description` must have 1 to {_DESCRIPTION_CHARACTERS:,} characters.")
    # JSON's strings are YAML's too. Some readers end the frontmatter at any `---`.
    quoted = json.dumps(text, ensure_ascii=False).replace("---", r"-\x2d-").replace("---", r"-\x2d-")
    return re.sub(r"[\ufffe\uffff]", lambda found: f"\\u{ord(found[0]):04x}", quoted)

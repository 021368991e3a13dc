"""Creates, shows, edits and deletes SKILL.md files in the user's or the project's skills folder."""

import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from honcho_mcp.config import limits, paths, plain_yaml
from honcho_mcp.config.errors import UserError
from honcho_mcp.config.files import shared_lock, write_atomic
from honcho_mcp.config.paths import SKILL_NAMES, is_project
from honcho_mcp.memory.connect import locate
from honcho_mcp.model import Removals
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.text.clean import admit
from honcho_mcp.text.hidden import refuse_hidden

_NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d")
_NAME_CHARACTERS = 64
_DESCRIPTION_CHARACTERS = 1_024
# Names that YAML may read as a number, a date, a truth value or nothing.
_NOT_TEXT = re.compile(r"\d.*|y|n|yes|no|on|off|true|false|null")
_PARTS = re.compile(r"\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)(.*)", re.DOTALL)
_FILE = "SKILL.md"
# Each action's texts. Any other would be dropped without a word, so it is refused.
_TEXTS = {
    "create": ("description", "content"),
    "update": ("description", "content"),
    "patch": ("old_text", "new_text"),
}


@dataclass(frozen=True)
class Skill:
    """A file as the Agent Skills specification has it. An edit leaves the rest of it alone."""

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
        mapping = plain_yaml.nodes(self.header)
        for key, value in mapping.value if mapping else []:
            if key.value == "description":
                start, end = key.start_mark.index, len(self.header[: value.end_mark.index].rstrip())
                return replace(self, header=self.header[:start] + line + self.header[end:])
        return replace(self, header=f"{self.header}{line}\n")


def _split(text: str) -> Skill | None:
    """None without frontmatter."""
    found = _PARTS.fullmatch(text)
    return Skill(found[1], found[2]) if found else None


def _check_name(name: str) -> None:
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


@dataclass(frozen=True)
class Request:
    action: str
    name: str | None = None
    scope: str | None = None
    description: str | None = None
    content: str | None = None
    old_text: str | None = None
    new_text: str | None = None


@dataclass(frozen=True)
class SkillList:
    folders: list[Path]
    # Each one's name, scope and description, or the error that makes it unusable. None is a link.
    skills: list[tuple[str, str, str | Exception | None]]


@dataclass(frozen=True)
class SkillFile:
    path: Path
    text: str = ""
    removals: Removals = field(default_factory=Counter)
    leaves_files: bool = False


def manage(caller: Caller, where: SessionHints, request: Request) -> SkillList | SkillFile:
    scope, action, name = locate(caller, where), request.action, request.name
    scope.require_private("Skills")
    for text in ("description", "content", "old_text", "new_text"):
        if getattr(request, text) and text not in _TEXTS.get(action, ()):
            raise UserError(f"`{action}` does not take `{text}`. Nothing was done.")
    if action in _TEXTS:
        scope.require_on_record()
    folders = _folders(scope, request.scope)
    try:
        if name is None:
            if action != "view":
                raise UserError("`name` is required. Nothing was done.")
            return _listing(folders)
        path = _path(folders, name, is_new=action == "create")
        if action == "view":
            return SkillFile(path, _read(path)[0])
        if name in SKILL_NAMES:
            raise UserError(f"{name} comes with honcho-mcp, and `honcho-mcp install` keeps it current.")
        with shared_lock(paths.data_dir() / "skills"):
            return _delete(path) if action == "delete" else _write(scope, path, request)
    except OSError as error:
        raise UserError(f"{error.filename or 'The skill'} cannot be used: {error.strerror}.") from None


def _folders(scope: Scope, only: str | None) -> dict[str, Path]:
    """By scope, with links followed. The project's comes first, as it does for hosts."""
    is_claude = (scope.caller.client or "").lower().startswith("claude")
    hidden, home = ".claude" if is_claude else ".agents", paths.absolute("~").resolve()
    moved = paths.variable("CLAUDE_CONFIG_DIR") if is_claude else None
    folders = {"user": ((paths.absolute(moved) if moved else home / hidden) / "skills").resolve()}

    named = next(iter(scope.caller.folders(scope.place.project)), None)
    project = Path(named).resolve() if named else home
    if is_project(str(project), has_files=True) and project.is_dir():
        folder = (project / hidden / "skills").resolve()
        if folder.is_relative_to(project):
            folders = {"project": folder, **folders}
        elif only == "project":
            raise UserError(f"{project / hidden / 'skills'} links to a place outside the project.")
    if only and only not in folders:
        raise UserError("No project is known here. Pass the `session` of one, or use the scope `user`.")
    return {only: folders[only]} if only else folders


def _path(folders: dict[str, Path], name: str, *, is_new: bool) -> Path:
    _check_name(name)
    candidates = [folder / name / _FILE for folder in folders.values()]
    path = candidates[-1] if is_new else next((path for path in candidates if path.is_file()), None)
    if path is None:
        raise UserError(f"There is no skill called {name}. `view` without `name` lists them.")
    if _is_linked(path):
        raise UserError(f"{path} is reached through a link, so it is left alone.")
    return path


def _is_linked(path: Path) -> bool:
    return path.is_symlink() or path.resolve() != path


def _read(path: Path) -> tuple[str, str]:
    """The text, with plain line ends, and the line end that the file uses."""
    if path.stat().st_size > limits.MESSAGE_BYTES:
        raise UserError(f"{path} is over the limit of 1 MB.")
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8. Save it as UTF-8 and try again.") from None
    return text.replace("\r\n", "\n"), "\r\n" if "\r\n" in text else "\n"


def _load(path: Path) -> tuple[Skill, str]:
    text, line_end = _read(path)
    skill = _split(text)
    if skill is None or skill.fields(path).get("name") != path.parent.name:
        raise UserError(
            f"{path} must start with frontmatter between `---` lines, whose `name` is its folder's."
        )
    return skill, line_end


def _listing(folders: dict[str, Path]) -> SkillList:
    def about(path: Path) -> str | Exception | None:
        try:
            return None if _is_linked(path) else str(_load(path)[0].fields(path).get("description"))
        except (UserError, OSError) as error:
            return error

    found = [(path, label) for label, folder in folders.items() for path in sorted(folder.glob(f"*/{_FILE}"))]
    skills = [(path.parent.name, label, about(path)) for path, label in found]
    return SkillList(list(folders.values()), skills)


def _delete(path: Path) -> SkillFile:
    path.unlink()
    with suppress(OSError):
        path.parent.rmdir()
    return SkillFile(path, leaves_files=path.parent.exists())


def _write(scope: Scope, path: Path, request: Request) -> SkillFile:
    given = {name: vars(request)[name] for name in ("description", "content", "new_text")}
    plain = {name: text.replace("\r\n", "\n") for name, text in given.items() if text}
    cleaned = {name: admit(name, text, scope.settings) for name, text in plain.items()}
    # Hosts give a skill to the model as instructions, and the person has only its text to go by.
    for name, each in cleaned.items():
        refuse_hidden(f"`{name}`", each.text)
    request = _unwrapped(replace(request, **{name: each.text for name, each in cleaned.items()}))
    if request.action == "create":
        if path.exists():
            raise UserError(f"{path} exists already. Use `update` or `patch`, or another name.")
        if request.description is None or request.content is None:
            raise UserError("`create` needs `description` and `content`. Nothing was done.")
        name = path.parent.name
        skill, line_end = Skill(f"name: {repr(name) if _NOT_TEXT.fullmatch(name) else name}\n", ""), "\n"
    else:
        skill, line_end = _load(path)

    if request.action == "patch":
        skill = _patched(skill, request)
    elif request.description is None and request.content is None:
        raise UserError("`update` needs `description`, `content` or both. Nothing was done.")
    if request.description is not None:
        skill = skill.with_description(request.description)
    if request.content is not None:
        skill = skill.with_body(request.content)
    if not (skill.body.strip() and skill.fields(path).get("description")):
        raise UserError("That would leave the skill without content or a description. Nothing was done.")
    data = skill.text.replace("\n", line_end).encode()
    if len(data) > limits.MESSAGE_BYTES:
        raise UserError("The skill would be over the limit of 1 MB. Nothing was done.")
    write_atomic(path, data, private=False)
    return SkillFile(path, removals=sum((each.removals for each in cleaned.values()), Counter()))


def _unwrapped(request: Request) -> Request:
    """Models often pass a whole file as `content`. Its other fields can grant tools and run commands."""
    whole = _split(request.content or "")
    if whole is None:
        return request
    fields = whole.fields("`content`")
    description = fields.pop("description", None)
    if fields not in ({}, {"name": request.name}) or not isinstance(description, str | None):
        raise UserError(
            "Frontmatter in `content` may hold only this skill's `name` and a `description`; "
            "the person edits other fields themselves. Nothing was done."
        )
    # YAML's escapes could spell what cleaning has just removed.
    if description and "\\" in whole.header:
        raise UserError("Pass `description` as its own argument, and `content` without frontmatter.")
    return replace(request, content=whole.body, description=request.description or description)


def _patched(skill: Skill, request: Request) -> Skill:
    if request.old_text is None or request.new_text is None:
        raise UserError("`patch` needs `old_text` and `new_text`. Nothing was done.")
    old = request.old_text.replace("\r\n", "\n")
    if (found := skill.body.count(old)) != 1:
        raise UserError(
            f"`old_text` occurs {found:,} times below the frontmatter, and must occur once. "
            "`view` the skill and quote more of it. Nothing was done."
        )
    return replace(skill, body=skill.body.replace(old, request.new_text))

"""What `skill_manage` found or did."""

from honcho_mcp.memory.skills import SkillFile, SkillList
from honcho_mcp.results import lines

_DONE = {"create": "Created", "delete": "Deleted"}


def describe(action: str, result: SkillList | SkillFile) -> str:
    if isinstance(result, SkillList):
        rows = [lines.flat(f"{name} ({scope}): {_about(about)}") for name, scope, about in result.skills]
        return "\n".join(rows) or f"There are no skills in {' or '.join(map(str, result.folders))}."
    if action == "view":
        return f"{result.path}\n\n{result.text}"
    remaining = " The other files in its folder remain." if result.leaves_files else ""
    return lines.with_removals(f"{_DONE.get(action, 'Changed')} {result.path}.{remaining}", result.removals)


def _about(about: str | Exception | None) -> str:
    return "(a link)" if about is None else about if isinstance(about, str) else f"(unusable: {about})"

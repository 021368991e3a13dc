"""The one tool of the `skills` toolset."""

from typing import Literal

from pydantic import Field

from honcho_mcp.tools.arguments import Name, PlaceArguments, Text
from honcho_mcp.tools.tool import Call, tool


class SkillArguments(PlaceArguments):
    action: Literal["create", "view", "patch", "update", "delete"]
    name: Name | None = Field(None, description="Lowercase letters, digits and single hyphens")
    scope: Literal["user", "project"] | None = Field(
        None, description="Default: where the skill is, or `user` for a new one"
    )
    description: Text | None = Field(None, description="What it does and when to use it")
    content: Text | None = Field(None, description="The instructions, in Markdown")
    old_text: Text | None = Field(None, description="Must occur exactly once")
    new_text: Text | None = Field(None, description="Empty to remove `old_text`", min_length=0)
    session: Name | None = Field(None, description="From honcho_turn; it names the project")


@tool("skill_manage", "Manage skills", "changes", is_idempotent=False)
async def manage(call: Call, arguments: SkillArguments) -> str:
    """Keeps reusable procedures as SKILL.md files, which hosts load in later conversations. Save only what
    the person asked to keep. `create` takes `description` and `content`; `update` either. `patch` replaces
    `old_text` in the content with `new_text`. `view` without `name` lists the skills.
    """
    from honcho_mcp.memory import skills
    from honcho_mcp.results.skills import describe
    from honcho_mcp.scope.runtime import in_thread

    request = skills.Request(**arguments.given())
    return describe(request.action, await in_thread(skills.manage, call.caller, call.where, request))

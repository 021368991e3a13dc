"""The `skills` toolset as a model sees it."""

from honcho_mcp.tools.specs import WHERE, Argument, Tool

TOOLS = (
    Tool(
        "skill_manage",
        "Manage skills",
        "Keeps reusable procedures as SKILL.md files, which hosts load in later conversations. "
        "Save only what the person asked to keep. "
        "`create` takes `description` and `content`; `update` either. "
        "`patch` replaces `old_text` in the content with `new_text`. `view` without `name` lists the skills.",
        "skills:manage",
        {
            "action": Argument(
                required=True, extra={"enum": ["create", "view", "patch", "update", "delete"]}
            ),
            "name": Argument(description="Lowercase letters, digits and single hyphens"),
            "scope": Argument(
                description="Default: where the skill is, or `user` for a new one",
                extra={"enum": ["user", "project"]},
            ),
            "description": Argument(description="What it does and when to use it", is_text=True),
            "content": Argument(description="The instructions, in Markdown", is_text=True),
            "old_text": Argument(description="Must occur exactly once", is_text=True),
            "new_text": Argument(
                description="Empty to remove `old_text`", is_text=True, extra={"minLength": 0}
            ),
            **WHERE,
            "session": Argument(description="From honcho_get_context; it names the project"),
        },
        "changes",
        is_idempotent=False,
    ),
)

"""What a host can offer the person directly: our prompts, and the skills as resources."""

from typing import Any

import mcp_types as types
from mcp.shared.exceptions import MCPError

from honcho_mcp.config.paths import SKILL_NAMES, skills_dir

_PROMPTS = {
    "setup": (
        "Set up memory",
        "Set up my memory. Call honcho_setup without arguments, ask me only for what it says is missing, "
        "and pass my answers to it. Never ask me for a key.",
    ),
    "status": (
        "Memory status",
        "Call honcho_status, and tell me briefly whether my memory is working and what I need to do.",
    ),
    "about_me": (
        "What do you know about me?",
        "What do you know about me? Call honcho_get_representation, sum it up by topic with dates where "
        "they matter, and offer to correct or forget anything.",
    ),
    "core_facts": (
        "Build my core facts from my history",
        "Build my core facts from my history. Call honcho_list_conclusions to see what is saved. Then call "
        "honcho_search with `role` user, once each for my name, home, work, health and family, and read on "
        "with honcho_read where a hit is unclear. Use only what I said about myself, and where two "
        "statements conflict, the newer. Show me at most 12 short sentences, with dates where they matter. "
        "Once I have corrected them, save each with honcho_remember and `core: true`.",
    ),
}
_SKILLS = {f"skill://{name}/SKILL.md": name for name in SKILL_NAMES}


async def list_prompts(_context: Any, _params: object) -> types.ListPromptsResult:
    listed = [types.Prompt(name=key, title=title, description=title) for key, (title, _) in _PROMPTS.items()]
    return types.ListPromptsResult(prompts=listed)


async def get_prompt(_context: Any, params: types.GetPromptRequestParams) -> types.GetPromptResult:
    if params.name not in _PROMPTS:
        raise MCPError(types.INVALID_PARAMS, f"The prompts are: {', '.join(_PROMPTS)}.")
    title, text = _PROMPTS[params.name]
    message = types.PromptMessage(role="user", content=types.TextContent(type="text", text=text))
    return types.GetPromptResult(description=title, messages=[message])


async def list_resources(_context: Any, _params: object) -> types.ListResourcesResult:
    resources = [
        types.Resource(uri=uri, name=name, description=f"The {name} skill", mime_type="text/markdown")
        for uri, name in _SKILLS.items()
    ]
    return types.ListResourcesResult(resources=resources)


async def list_resource_templates(_context: Any, _params: object) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(resource_templates=[])


async def read_resource(_context: Any, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
    if params.uri not in _SKILLS:
        raise MCPError(types.INVALID_PARAMS, f"The resources are: {', '.join(_SKILLS)}.", {"uri": params.uri})
    text = (skills_dir() / _SKILLS[params.uri] / "SKILL.md").read_text(encoding="utf-8")
    content = types.TextResourceContents(uri=params.uri, text=text, mime_type="text/markdown")
    return types.ReadResourceResult(contents=[content])

"""The tools for set-up, status and settings."""

from pydantic import Field

from honcho_mcp.config import options
from honcho_mcp.config.errors import UserError
from honcho_mcp.tools.arguments import Name, PlaceArguments
from honcho_mcp.tools.tool import Call, tool


class SetupArguments(PlaceArguments):
    user_peer: Name | None = None
    workspace: Name | None = None
    timezone: Name | None = None
    display_name: Name | None = Field(None, description="`agent`'s new name")
    open_group: Name | None = Field(None, description="May read all memory")
    sign_in: bool = False
    final_url: str | None = None
    agent: Name | None = None


@tool("honcho_setup", "Set up", "changes")
async def setup(call: Call, arguments: SetupArguments) -> str:
    """Without arguments, says what is missing. Pass only what the person chose. Never ask for a key: use
    `sign_in`.
    """
    from honcho_mcp.memory.connect import locate
    from honcho_mcp.memory.setup import SetupChoices, set_up
    from honcho_mcp.results import settings
    from honcho_mcp.scope.runtime import in_thread

    caller, choices = call.caller, arguments.given()
    said = []
    final_url = choices.pop("final_url", None)
    if signs_in := choices.pop("sign_in", False) or final_url:
        # Whoever opens the link decides where memory goes.
        (await in_thread(locate, caller, call.where, touches_memory=False)).require_private("Sign-ins")
        if caller.pages is None:
            raise UserError("Signing in is not possible from here. Have the person run `honcho-mcp login`.")
    if choices or not signs_in:
        said.append(settings.setup(await set_up(caller, call.where, SetupChoices(**choices)), "model"))
    if signs_in and caller.pages:
        said.append(await caller.pages.sign_in(caller, final_url))
    return "\n".join(said)


@tool("honcho_status", "Status", "reads")
async def status(call: Call, arguments: PlaceArguments) -> str:
    """Mode, sign-in and backlog."""
    from honcho_mcp.memory import status as statuses
    from honcho_mcp.results.status import describe

    return describe(await statuses.status(call.caller, call.where), "model")


@tool("honcho_get_config", "Settings", "reads")
async def get_config(call: Call, arguments: PlaceArguments) -> str:
    """Lists the settings."""
    from honcho_mcp.memory.connect import locate
    from honcho_mcp.results import settings
    from honcho_mcp.scope.runtime import in_thread

    scope = await in_thread(locate, call.caller, call.where, touches_memory=False)
    scope.require_private("Settings")
    return settings.listing(options.describe(scope.settings), "model")


class SetConfigArguments(PlaceArguments):
    key: Name
    value: Name = Field(min_length=0)
    project: Name | None = None


@tool("honcho_set_config", "Set", "changes")
async def set_config(call: Call, arguments: SetConfigArguments) -> str:
    """Changes a setting; empty unsets. `enabled` can be for one `project`."""
    from honcho_mcp.memory import configuring
    from honcho_mcp.results import settings

    saved = await configuring.set_value(call.caller, call.where, arguments.key, arguments.value)
    return settings.saved(saved)

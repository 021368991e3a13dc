"""The tools for set-up, status and settings."""

from honcho_mcp.config.errors import UserError
from honcho_mcp.memory import configuring
from honcho_mcp.memory import setup as setting_up
from honcho_mcp.memory import status as statuses
from honcho_mcp.memory.connect import locate
from honcho_mcp.memory.setup import SetupChoices
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.tools.calls import Call


async def setup(call: Call, sign_in: bool = False, **choices: str) -> str:
    caller = call.caller
    if not sign_in:
        return await setting_up.set_up(caller, call.where, SetupChoices(**choices))
    # Whoever opens the link decides where memory goes.
    (await in_thread(locate, caller, call.where, touches_memory=False)).require_private("Sign-ins")
    if caller.pages is None:
        raise UserError("Signing in is not possible from here. Have the person run `honcho-mcp login`.")
    said = [await setting_up.set_up(caller, call.where, SetupChoices(**choices))] if choices else []
    return "\n".join([*said, await caller.pages.sign_in(caller)])


async def status(call: Call) -> str:
    return statuses.describe(await statuses.status(call.caller, call.where))


async def get_config(call: Call) -> str:
    scope = await in_thread(locate, call.caller, call.where, touches_memory=False)
    return configuring.describe(configuring.visible(scope))


async def set_config(call: Call, key: str, value: str) -> str:
    return await configuring.set_value(call.caller, call.where, key, value)

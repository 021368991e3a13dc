"""What each kind of approved change runs: `async (caller, **arguments) -> str` in this package.

They are named rather than imported, because their modules propose them.
"""

ACTIONS = {
    "add_pin": "pins:apply_addition",
    "remove_pins": "pins:apply_removal",
    "settings": "configuring:apply_settings",
    "sign_in": "sign_in.pending:apply_held",
    "upload_local": "uploading:upload_local",
    "workspace_metadata": "api.writes:apply_metadata",
}
# What to run, as `async (caller)`, when the person says no to a change that has left something behind.
CLEAN_UPS = {"sign_in": "sign_in.pending:drop_declined"}

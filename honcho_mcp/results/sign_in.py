"""What a person is told after signing in or out."""

from honcho_mcp.config.settings import Settings
from honcho_mcp.memory.sign_in.credentials import SignedOut, SignInTarget, outranking_key


def obstacles(settings: Settings, target: SignInTarget) -> list[str]:
    """What keeps a saved sign-in from being used."""
    sources, found = settings.sources, []
    if settings.url != target.url:
        setter = sources.get("baseUrl")
        found.append(f"{setter} names another server, so this sign-in is not used while it does.")
    elif source := outranking_key(settings):
        found.append(f"The key in {source} wins over this sign-in for as long as it is set.")
    if settings.mode == "local":
        found.append(f"{sources['mode']} sets `mode` to local, so nothing goes to Honcho until that changes.")
    return found


def signed_out(result: SignedOut) -> str:
    said = ["Signed out, and revoked the sign-in."] if result.had_grant else []
    if result.had_key:
        said.append("Removed the saved key. It stays valid until you delete it in Honcho.")
    if not said:
        said.append("honcho-mcp had no sign-in of its own.")
    if result.other_key_source:
        said.append(f"The key from {result.other_key_source} is in use, and was left as it is.")
    elif result.had_grant or result.had_key:
        said.append("New turns wait on this machine until you sign in again.")
    return "\n".join(said)

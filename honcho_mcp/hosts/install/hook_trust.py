"""Codex runs a hook only while its config file holds that hook's hash, under a key that names its place."""

import json
import re
from collections.abc import Sequence
from typing import Any

from honcho_mcp.config.paths import variable
from honcho_mcp.hosts.install.hook_entries import HookEntries, PlacedHook
from honcho_mcp.hosts.install.host_file import HostFile, digest

_STATE = ("hooks", "state")


class HookTrust:
    what = "trust in the hooks"
    containers: Sequence[list[str]] = ()

    def __init__(self, file: HostFile, hooks: HookEntries, written: Sequence[str] = ()) -> None:
        """`written` holds the hashes that an earlier install added."""
        self.file, self._hooks, self._written = file, hooks, written
        self._before = hooks.found()
        self.hooks_file = hooks.file

    def hashes(self) -> dict[str, str]:
        return {self._key(each): _hash(each) for each in self._hooks.found() if each.is_ours}

    def is_given(self) -> bool:
        states = [(self._state().get(key, {}), wanted) for key, wanted in self.hashes().items()]
        return all(it.get("trusted_hash") == wanted and it.get("enabled", True) for it, wanted in states)

    def follow_moves(self) -> None:
        """Taking out a hook of ours renumbers those after it, which would lose the person's trust."""
        state, now = self._state(), self._hooks.found()
        moved: dict[str, str | None] = {}
        for old in self._before:
            same = (
                it
                for it in now
                if it.event == old.event and ((it.is_ours and old.is_ours) or it.hook == old.hook)
            )
            if new := next(same, None):
                now.remove(new)
            if (key := self._key(old)) in state and key != (new_key := new and self._key(new)):
                moved[key] = new_key
        for key in moved:
            self.file.remove((*_STATE, key))
        for key, new_key in moved.items():
            if new_key:
                self.file.put((*_STATE, new_key), state[key])

    def write(self) -> None:
        hashes = self.hashes()
        for key in self._ours():
            if key not in hashes:
                self.file.remove((*_STATE, key))
        for key, wanted in hashes.items():
            self.file.put((*_STATE, key), {**self._state().get(key, {}), "trusted_hash": wanted})

    def remove(self) -> None:
        for key in reversed(self._ours()):
            self.file.remove((*_STATE, key))

    def _ours(self) -> list[str]:
        keys = self.hashes()
        return [
            key for key, it in self._state().items() if key in keys or it.get("trusted_hash") in self._written
        ]

    def _state(self) -> dict[str, dict[str, Any]]:
        found = self.file.get(_STATE)
        return (
            {key: it for key, it in found.items() if isinstance(it, dict)} if isinstance(found, dict) else {}
        )

    def _key(self, found: PlacedHook) -> str:
        path = self._hooks.file.path
        # Codex follows the links in CODEX_HOME, but not in its default folder.
        folder = path.parent.resolve() if variable("CODEX_HOME") else path.parent
        return f"{folder / path.name}:{_label(found.event)}:{found.group}:{found.position}"


def _label(event: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", "_", event).lower()


def _hash(found: PlacedHook) -> str:
    identity = {"event_name": _label(found.event), "hooks": [{"async": False, **found.hook}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{digest(text.encode())}"

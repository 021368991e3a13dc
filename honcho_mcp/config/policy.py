"""A project's policy file. Anyone can put one in a repository: untrusted, it can only turn things off."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from honcho_mcp.config.documents import read_document
from honcho_mcp.config.errors import ConfigError
from honcho_mcp.config.files import private_dir, shared_lock, write_atomic
from honcho_mcp.config.layers import SWITCHES, Layer, find_spellings, read_root
from honcho_mcp.config.options import BY_KEY, OPTIONS
from honcho_mcp.config.paths import absolute, data_dir, dedicated_file

POLICY_BYTES = 64 * 1024
POLICY_NAMES = (
    *(f".honcho-memory.{suffix}" for suffix in ("json", "yaml", "yml")),
    *(f"honcho-memory.config.{suffix}" for suffix in ("json", "jsonc", "yaml", "yml")),
    ".pi/honcho-memory.json",
)

_BARRED = [
    option for option in OPTIONS if option.connection or option.key in ("openGroups", "embeddingModel")
]
_ALLOWED = [option for option in OPTIONS if option not in _BARRED]


@dataclass(frozen=True)
class Policy:
    path: Path
    # SHA-256 of the file's bytes.
    digest: str
    # What it sets, by canonical key.
    values: Mapping[str, Any] = field(hash=False)
    # What it tries to set and no policy may, such as `apiKey`.
    ignored: tuple[str, ...] = ()

    @property
    def needs_trust(self) -> bool:
        return bool(self.values.keys() - {"enabled"})

    def awaits_trust(self) -> bool:
        return self.needs_trust and read_document(_trust_file()).data.get(str(self.path)) != self.digest


def _read(path: Path, folder: Path) -> Policy:
    document = read_document(path, POLICY_BYTES)
    try:
        parsed = read_root(document, None, _ALLOWED)
    except ConfigError:
        # A mistake in another setting does not keep memory from being turned off.
        parsed = read_root(document, None, [BY_KEY["enabled"]])
        if parsed.get("enabled", True):
            raise
    if sessions := parsed.get("sessions"):
        parsed["sessions"] = {
            where if where.startswith("~") else str(folder / where): name for where, name in sessions.items()
        }
    sections = [document.at(root) for root in document.roots()]
    ignored = tuple(each.key for each in _BARRED if any(any(find_spellings(raw, each)) for raw in sections))
    return Policy(path, hashlib.sha256(document.text.encode()).hexdigest(), parsed, ignored)


def find_policies(directory: Path, exists: Callable[[Path], bool] = os.path.exists) -> list[Policy]:
    """Every policy file in `directory` and above it, nearest first."""
    given = absolute(directory)
    # A project reached through a link is under both its real parents and the link's.
    real = Path(os.path.realpath(given))
    folders = dict.fromkeys([real, *real.parents, *(Path(os.path.realpath(up)) for up in given.parents)])
    own = dedicated_file()
    names = (str(own), *POLICY_NAMES) if own and not own.is_absolute() else POLICY_NAMES
    places = {folder / name: folder for folder in folders for name in names}
    return [_read(path, folder) for path, folder in places.items() if path != own and exists(path)]


def find_policy(directory: Path) -> Policy | None:
    """The nearest policy that waits for trust, else the nearest of all."""
    policies = find_policies(directory)
    return next(filter(Policy.awaits_trust, policies), policies[0]) if policies else None


def policy_layers(directory: Path, watch: Callable[[Path], bool]) -> tuple[list[Layer], Path | None]:
    """What the policies over `directory` may set, nearest first, and the nearest that waits for trust.

    `watch` is told of each file that the answer depends on, and says whether it exists.
    """
    layers, waiting = [], None
    for policy in find_policies(directory, watch):
        watch(_trust_file())
        allowed, awaits_trust = policy.values, policy.awaits_trust()
        if awaits_trust or not policy.needs_trust:
            allowed = {key: False for key in SWITCHES if policy.values.get(key) is False}
        if awaits_trust:
            waiting = waiting or policy.path
        layers.append(Layer(str(policy.path), allowed))
    return layers, waiting


def _trust_file() -> Path:
    return data_dir() / "trusted-policies.json"


def trust(policy: Policy) -> None:
    """Let this content, at this path, apply. Any edit to the file takes the trust away."""
    _record(policy.path, policy.digest)


def distrust(policy: Policy) -> None:
    _record(policy.path, None)


def _record(path: Path, digest: str | None) -> None:
    private_dir(data_dir())
    with shared_lock(_trust_file()):
        digests = read_document(_trust_file()).data | {str(path): digest}
        kept = {name: digest for name, digest in digests.items() if digest}
        write_atomic(_trust_file(), json.dumps(kept, indent=2).encode() + b"\n")

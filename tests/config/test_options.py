import dataclasses
import json
from pathlib import Path

import pytest

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.loading import load_settings, settings_from
from honcho_mcp.config.options import OPTIONS, describe, needs_approval, parse_value
from honcho_mcp.config.paths import LOCATION_VARIABLES
from honcho_mcp.config.policy import POLICY_NAMES
from honcho_mcp.config.saving import save_settings
from honcho_mcp.config.settings import Settings


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("save_messages", "No", ("saveMessages", False)),
        ("WORKSPACEID", " 2024 ", ("workspace", "2024")),
        ("user_peer", '"Dana"', ("peerName", "Dana")),
        ("message_upload.max_user_tokens", "300", ("messageUpload.maxUserTokens", 300)),
        ("sessionStrategy", "Per_Repo", ("sessionStrategy", "per-repo")),
        ("openGroups", "family, Café plans,", ("openGroups", ["family", "Café plans"])),
        ("openGroups", '["a,b"]', ("openGroups", ["a,b"])),
        ("openGroups", "[]", ("openGroups", [])),
        ("redactPatterns", r"[A-Z,]+\d{3,5}, pin-\d+", ("redactPatterns", [r"[A-Z,]+\d{3,5}", r"pin-\d+"])),
        ("recallSeconds", "0.5", ("recallSeconds", 0.5)),
        ("timezone", "null", ("timezone", None)),
        ("timezone", "", ("timezone", None)),
    ],
)
def test_typed_values_are_parsed_saved_and_shown(key, text, expected):
    assert parse_value(key, text) == expected
    save_settings(dict([expected]))
    assert expected in [row[:2] for row in describe(load_settings())]


@pytest.mark.parametrize(
    "key",
    [
        "apiKey",
        "API_KEY",
        "auth.apiKey",
        "auth",
        "oauth.accessToken",
        "url",
        "endpoint.baseUrl",
        "HONCHO_URL",
    ],
)
def test_the_connection_cannot_be_set(key):
    with pytest.raises(UserError, match="honcho-mcp login") as error:
        parse_value(key, "s3cret")
    assert "s3cret" not in str(error.value)


@pytest.mark.parametrize(
    ("key", "text", "message"),
    [
        ("saveMesages", "false", "nearest is saveMessages"),
        ("workspace.name", "x", "no setting"),
        ("directories./work.apiKey", "x", "config.json"),
        ("contextTokens", "5", "from 100 to 20000"),
        ("workspace", "${HONCHO_API_KEY}", "environment variable"),
        ("openGroups", r'["\u0024{HONCHO_API_KEY}"]', "environment variable"),
        ("timezone", "Mars/Olympus", "IANA"),
        ("peerName", "a\nb", "one line"),
    ],
)
def test_mistakes_are_explained(key, text, message):
    with pytest.raises(UserError, match=message):
        parse_value(key, text)


@pytest.mark.parametrize(
    ("key", "safe", "loose"),
    [
        ("enabled", False, True),
        ("saveMessages", False, True),
        ("saveToolUse", False, True),
        ("agentObserveMe", False, True),
        ("autoConclusions", False, True),
        ("observationMode", "unified", "directional"),
        ("mode", "local", "honcho"),
        ("reasoningLevel", "minimal", "medium"),
        ("settleSeconds", 300, 5),
        ("openGroups", ["a"], ["a", "b"]),
        ("messageUpload.maxUserTokens", 100, 200),
        ("messageUpload.summarizeAssistant", True, False),
    ],
)
def test_only_loosening_needs_approval(key, safe, loose):
    assert needs_approval(key, loose, settings_from({key: safe}))
    assert needs_approval(key, None, settings_from({key: safe}))
    assert not needs_approval(key, safe, settings_from({key: loose}))
    assert not needs_approval(key, loose, settings_from({key: loose}))


@pytest.mark.parametrize("key", ["peerName", "workspace", "aiPeer"])
def test_names_may_be_filled_in_but_not_changed(key):
    assert not needs_approval(key, "a", Settings())
    assert needs_approval(key, "b", settings_from({key: "a"}))
    assert needs_approval(key, None, settings_from({key: "a"}))


def test_other_approvals():
    assert needs_approval("peerName", "lee", Settings(shared_peer_name="dana"))
    assert needs_approval("redactPatterns", ["a", "b"], settings_from({"redactPatterns": ["a"]}))
    assert needs_approval("sessions", {"/shop": "group-family"}, Settings())
    assert not needs_approval("timezone", "UTC", Settings(timezone="Asia/Tokyo"))
    assert not needs_approval("contextTokens", 9000, Settings())


def test_describe_shows_no_credential(write, monkeypatch):
    monkeypatch.setenv("PIN", "s3cret")
    block = {"baseUrl": "http://me:s3cret@a@127.0.0.1:1/x", "apiKey": "s3cret", "oauth": {"token": "s3cret"}}
    path = write({"redactPatterns": ["${PIN}"], "hosts": {"honcho-mcp": block}})
    settings = load_settings()
    rows = describe(settings)
    assert settings.redact_patterns == ("s3cret",)
    assert "s3cret" not in json.dumps(rows)
    assert ("baseUrl", "http://127.0.0.1:1/x", f"{path} (hosts.honcho-mcp)") in rows
    assert ("apiKey", "set", f"{path} (hosts.honcho-mcp)") in rows
    assert ("contextTokens", 1200, "default") in rows


def test_every_field_is_in_the_table():
    derived = {"shared_peer_name", "workspace_is_one_off", "untrusted_policy", "sources"}
    assert {option.field for option in OPTIONS} | derived == {f.name for f in dataclasses.fields(Settings)}


def test_the_manual_covers_every_setting_and_variable():
    page = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text(encoding="utf-8")
    names = [name for option in OPTIONS for name in (option.key, *option.aliases, *option.env)]
    names += [*POLICY_NAMES, *(name for name in LOCATION_VARIABLES if name.startswith("HONCHO_"))]
    assert [name for name in names if f"`{name}`" not in page] == []
    for key, default, _ in describe(Settings()):
        if isinstance(default, int | float):
            assert f"| `{key}` | `{json.dumps(default).removesuffix('.0')}` |" in page

import os
import subprocess
import sys
from datetime import datetime, timedelta

import pytest

from honcho_mcp.config.errors import ConfigError
from honcho_mcp.config.loading import directory_settings, load_settings, settings_from
from honcho_mcp.config.paths import config_file, data_dir
from honcho_mcp.config.policy import find_policy, trust
from honcho_mcp.config.settings import CLOUD_URL, Settings, zone

OWN = "http://127.0.0.1:8100"
OTHER = "http://127.0.0.1:8200"


def ours(**block):
    return {"hosts": {"honcho-mcp": block}}


@pytest.mark.parametrize("content", [None, "", " \n", "\ufeff", "// later\n", "{}", '{"hosts": null}'])
def test_nothing_configured_gives_the_defaults(content, write):
    if content is not None:
        write(content)
    assert load_settings() == Settings()


@pytest.mark.parametrize(
    "content",
    [
        {"apiKey": "k", "baseUrl": OWN + "/v3/", "workspace": "w"},
        {"apiKey": "k", "url": OWN, "workspace": "w"},
        {"apiKey": "k", "endpoint": {"environment": "production", "baseUrl": OWN}, "workspaceId": "w"},
        {"apiKey": "k", "endpoint": {"environment": "production"}, "environmentUrl": OWN, "workspace": "w"},
        {"honcho": {"apiKey": "k", "endpoint": OWN, **ours(workspace="w")}},
        {"schemaVersion": 1, "auth": {"apiKey": "k"}, "baseUrl": OWN, **ours(workspace="w")},
        ours(schemaVersion=2, apiKey="k", baseUrl=OWN, workspace="w"),
        ours(schemaVersion=9, api_key=" k\n", base_url=OWN.upper(), Workspace="w", unknown=[1]),
        f'\ufeff{{\r\n // a\r\n "apiKey": "k", /* x */\r\n "baseUrl": "{OWN}",\r\n "workspace": "w",\r\n}}',
    ],
)
def test_every_generation_and_spelling(content, write):
    write(content)
    assert load_settings() == Settings(url=OWN, api_key="k", workspace="w")


@pytest.mark.parametrize(("name", "url"), [("local", "http://localhost:8000"), ("production", CLOUD_URL)])
def test_named_environments(name, url, write):
    write({"endpoint": {"environment": name}})
    assert load_settings().url == url


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        *((f"HONCHO_{name}", OWN + "/", {"url": OWN}) for name in ("BASE_URL", "URL", "API_URL", "ENDPOINT")),
        ("HONCHO_API_KEY", "k", {"api_key": "k"}),
        ("HONCHO_WORKSPACE", "w", {"workspace": "w"}),
        ("HONCHO_WORKSPACE_ID", "w", {"workspace": "w"}),
        ("HONCHO_PEER_NAME", "Dana", {"user_peer": "Dana"}),
        ("HONCHO_AI_PEER", "miso", {"ai_peer": "miso"}),
        ("HONCHO_ENABLED", "0", {"enabled": False}),
        ("HONCHO_SAVE_MESSAGES", "False", {"save_messages": False}),
        ("HONCHO_MAX_MESSAGE_LENGTH", "900", {"max_message_length": 900}),
        ("HONCHO_MCP_MODE", "LOCAL", {"mode": "local"}),
        ("HONCHO_MCP_TIMEZONE", "america/new york", {"timezone": "America/New_York"}),
        ("HONCHO_MCP_SETTLE_SECONDS", "0.25", {"settle_seconds": 0.25}),
        ("HONCHO_API_KEY", "${user_config.key}", {}),
        ("HONCHO_BASE_URL", " ", {}),
    ],
)
def test_environment(name, text, expected, monkeypatch):
    monkeypatch.setenv(name, text)
    assert load_settings() == Settings(**expected)


def test_precedence(write, home, monkeypatch):
    project = home / "shop"

    def workspace(**arguments):
        settings = load_settings(project, **arguments)
        return settings.workspace, settings.sources["workspace"]

    content = {"workspace": "root"}
    path = write(content)
    assert workspace() == ("root", str(path))
    write(content := content | ours(workspace="block"))
    assert workspace() == ("block", f"{path} (hosts.honcho-mcp)")
    monkeypatch.setenv("HONCHO_MEMORY_CONFIG", str(own := write("workspace: 007", "own.yaml")))
    assert workspace() == ("007", str(own))
    write(content | {"directories": {"~/shop": {"workspace": "directory"}}})
    assert workspace() == ("directory", f"{path} (directories.~/shop)")
    policy = write({"workspace": "policy"}, "shop/.honcho-memory.json")
    trust(find_policy(project))
    assert workspace() == ("policy", str(policy))
    assert load_settings().workspace == "007"
    monkeypatch.setenv("HONCHO_WORKSPACE", "variable")
    assert workspace() == ("variable", "HONCHO_WORKSPACE")
    assert workspace(overrides={"workspace": "flag"}) == ("flag", "account")


def test_off_wins_and_patterns_add_up(write, monkeypatch):
    on = {"enabled": True, "saveMessages": True, "redactPatterns": ["b+"]}
    path = write({"enabled": "false", "saveMessages": False, "redactPatterns": "a+", **ours(**on)})
    monkeypatch.setenv("HONCHO_ENABLED", "true")
    settings = load_settings(overrides=on)
    assert settings == Settings(enabled=False, save_messages=False, redact_patterns=("b+", "a+"))
    assert settings.sources["enabled"] == str(path)


@pytest.mark.parametrize(
    ("content", "url", "key"),
    [
        ({"apiKey": "k"}, OWN, None),
        ({"apiKey": "k"}, CLOUD_URL.upper() + ":443/v3", "k"),
        ({"apiKey": "k", "baseUrl": OWN}, OWN + "/v3/", "k"),
        ({"apiKey": "k", "baseUrl": OWN}, OTHER, None),
        ({"apiKey": "k", **ours(baseUrl=OWN)}, "", None),
        ({"baseUrl": OWN, **ours(apiKey="k")}, "", "k"),
        ({"apiKey": "root", "baseUrl": OTHER, **ours(apiKey="k", baseUrl=OWN)}, OTHER, "root"),
        ({"hosts": {"cursor": {"apiKey": "k"}}}, "", None),
    ],
)
def test_a_saved_key_goes_only_to_its_server(content, url, key, write, monkeypatch):
    write(content)
    monkeypatch.setenv("HONCHO_URL", url)
    assert load_settings().api_key == key
    monkeypatch.setenv("HONCHO_API_KEY", "given")
    assert load_settings().api_key == "given"
    assert load_settings(overrides={"baseUrl": "http://127.0.0.1:1"}).api_key is None


def test_only_our_own_grant_is_used(write, monkeypatch):
    grant = {"refreshToken": "r"}
    write({"oauth": grant, "auth": {"oauth": grant}, "hosts": {"cursor": {"oauth": grant}}})
    assert load_settings().oauth is None
    write({"apiKey": "root", **ours(oauth=grant)})
    assert load_settings() == Settings(oauth=grant)
    monkeypatch.setenv("HONCHO_URL", OWN)
    assert load_settings() == Settings(url=OWN)


def test_peer_names(write):
    write({"peerName": "Dana", "hosts": {"honcho-mcp": {"peerName": "dee"}, "pi": {"peerName": "x"}}})
    assert load_settings() == Settings(user_peer="dee", shared_peer_name="Dana")
    write({"hosts": {"pi": {"peerName": "Dana"}, "kilo": {"peerName": "Dana"}, "odd": 3, "bare": {}}})
    assert load_settings() == Settings(shared_peer_name="Dana")
    write({"hosts": {"pi": {"peerName": "Dana"}, "kilo": {"peerName": "Lee"}}})
    assert load_settings() == Settings()


def test_variables_in_values(write, monkeypatch):
    write({"apiKey": "root", **ours(apiKey="${MY_KEY}", workspace="${TEAM:-solo}-notes")})
    assert load_settings() == Settings(mode="honcho", workspace="solo-notes")
    monkeypatch.setenv("MY_KEY", "k")
    monkeypatch.setenv("TEAM", "ops")
    assert load_settings() == Settings(api_key="k", workspace="ops-notes")


def test_directories_and_sessions(write, home):
    entries = {
        "~/work/**": {"apiKey": "work", "aiPeer": "miso", "saveMessages": False},
        str(home / "work" / "shop"): {"apiKey": "shop", "peerName": "dee"},
        "~/lab": {"baseUrl": OWN},
    }
    write({"apiKey": "root", "directories": entries, "sessions": {"~/work/shop/": "till"}})
    shop = load_settings(home / "work" / "shop")
    assert shop == Settings(api_key="shop", user_peer="dee", save_messages=False)
    assert shop.session_name == "till"
    assert load_settings(home / "work" / "shop" / "src").session_name is None
    assert load_settings(home / "work" / "shopping").api_key == "work"
    assert load_settings(home / "lab") == Settings(url=OWN)
    assert [settings.api_key for settings in directory_settings()] == ["work", "shop", None]


def test_a_root_directory_key_does_not_follow_our_block_to_another_server(write, home):
    write({"directories": {"~/work": {"apiKey": "cloud"}}, **ours(baseUrl=OWN)})
    assert load_settings(home / "work") == Settings(url=OWN)


@pytest.mark.parametrize(
    ("member", "message"),
    [
        ('"enabled": "s3cret"', "enabled must be true or false"),
        ('"apiKey": "Bearer s3cret"', "apiKey must be the key alone"),
        ('"endpoint": {"baseUrl": "me:s3cret@localhost:8000"}', "endpoint.baseUrl must be a URL"),
        ('"endpoint": {"environment": "staging"}', "endpoint.environment must be a URL"),
        ('"baseUrl": "${NOT_SET}"', "baseUrl uses the environment variable NOT_SET"),
        ('"redactPatterns": ["a", "(?<=s3cret)"]', "redactPatterns must be a list of RE2"),
        ('"contextTokens": NaN', "contextTokens must be a whole number"),
        ('"timezone": "../s3cret"', "timezone must be an IANA"),
        ('"messageUpload": 5', "messageUpload must be an object"),
        ('"hosts": []', "hosts must be an object"),
        ('"hosts": {"honcho-mcp": {"mode": "s3cret"}}', "hosts.honcho-mcp.mode must be one of local, honcho"),
        ('"directories": {"work": {}}', "directories.work must be a folder's full path"),
        ('"workspace": "caf\xe9"', "the text is not UTF-8"),
    ],
)
def test_a_bad_value_names_its_line_and_is_not_quoted(member, message, write, capfd):
    path = write(f"{{\r\n  // mine\r\n  {member}\r\n}}".encode("latin-1"))
    with pytest.raises(ConfigError) as error:
        load_settings()
    assert str(error.value).startswith(f"{path}, line 3: {message}")
    assert "s3cret" not in str(error.value) + capfd.readouterr().err


@pytest.mark.parametrize(
    ("name", "text"),
    [("HONCHO_ENABLED", "maybe"), ("HONCHO_MCP_SEND_SECONDS", "0"), ("HONCHO_MEMORY_CONFIG", "~/gone.json")],
)
def test_a_bad_variable_is_named(name, text, monkeypatch):
    monkeypatch.setenv(name, text)
    with pytest.raises(ConfigError, match=name):
        load_settings()


def test_a_folder_in_place_of_the_file_is_not_the_defaults():
    config_file().mkdir(parents=True)
    with pytest.raises(ConfigError, match="cannot be read"):
        load_settings()


def test_results_are_cached_yet_changes_show_at_once(write, home):
    path = write({"workspace": "w00"})
    os.utime(path, (1, 1))
    assert load_settings(home) is load_settings(home)
    for number in range(50):
        write({"workspace": f"w{number:02}"})
        assert load_settings(home).workspace == f"w{number:02}"
    path.unlink()
    assert load_settings(home / "a" / "b") == Settings()
    write({"enabled": False}, ".pi/honcho-memory.json")
    assert not load_settings(home / "a" / "b").enabled


def test_locations(home, monkeypatch):
    assert (config_file(), data_dir()) == (home / ".honcho/config.json", home / ".honcho/mcp")
    monkeypatch.setenv("HONCHO_CONFIG_DIR", "~/moved")
    assert (config_file(), data_dir()) == (home / "moved/config.json", home / "moved/mcp")
    monkeypatch.setenv("HONCHO_CONFIG_PATH", "~/one.json")
    assert (config_file(), data_dir()) == (home / "one.json", home / "moved/mcp")


def test_settings_from_reads_nothing_and_keeps_the_rules(write, monkeypatch):
    write({"aiPeer": "file"})
    monkeypatch.setenv("HONCHO_AI_PEER", "variable")
    base = Settings(url=OWN, api_key="k", save_messages=False, redact_patterns=("a",), context_tokens=500)
    assert settings_from({}, base) == base
    values = {"baseUrl": OTHER, "saveMessages": True, "redactPatterns": ["b"], "peerName": "${HOME}"}
    assert settings_from(values, base) == Settings(
        url=OTHER, save_messages=False, redact_patterns=("b", "a"), context_tokens=500, user_peer="${HOME}"
    )


def test_the_zone_is_the_setting():
    assert datetime(2026, 7, 1, tzinfo=zone(Settings(timezone="Asia/Tokyo"))).utcoffset() == timedelta(
        hours=9
    )


@pytest.mark.skipif(sys.platform == "win32", reason="TZ is a POSIX variable")
@pytest.mark.parametrize("machine", ["Asia/Tokyo", "JST-9"])
def test_a_bare_system_loads_without_heavy_imports(machine, write):
    write({"timezone": "Europe/Lisbon"})
    script = """
import sys, datetime
sys.modules["fcntl"] = None
from honcho_mcp.config import loading, saving, settings
saving.save_settings({"aiPeer": "miso"})
print(settings.zone(loading.load_settings()), {"ruamel.yaml", "pyjson5", "re2", "tzlocal"} & set(sys.modules))
print(datetime.datetime.now(settings.zone(settings.Settings())).utcoffset())
"""
    environment = os.environ | {"PYTHONTZPATH": "", "TZ": machine}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output == "Europe/Lisbon set()\n9:00:00\n"

"""The manual says what the code does."""

import json
import os
import re
from pathlib import Path

import click
import pytest

from honcho_mcp import __version__
from honcho_mcp.cli import COMMANDS
from honcho_mcp.cli.group import commands
from honcho_mcp.config.options import OPTIONS
from honcho_mcp.config.settings import Settings
from honcho_mcp.tools.arguments import PLACE_ARGUMENTS, schemas
from honcho_mcp.tools.toolsets import INSTRUCTIONS, TOOLSETS

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
SKILLS = sorted(ROOT.glob("skills/*/SKILL.md"))
EFFECTS = {"reads": "Read-only.", "adds": "Only adds.", "changes": "May change or delete."}
GENERATED = "<!-- The rest is generated: UPDATE_SNAPSHOTS=1 uv run pytest tests/test_docs.py -->"


def tools_page(current):
    parts = [current.partition(GENERATED)[0] + GENERATED, "", "## The server's instructions\n"]
    parts.append(f"> {INSTRUCTIONS}\n")
    for tool in TOOLSETS["memory"]():
        aliases = f" Also answers to {' and '.join(f'`{name}`' for name in tool.aliases)}." * bool(
            tool.aliases
        )
        parts += [f"## {tool.name}\n", f"{tool.description} {EFFECTS[tool.effect]}{aliases}\n"]
        for name, schema in schemas(tool.arguments).items():
            if name in PLACE_ARGUMENTS and tool.name != "honcho_turn":
                continue
            argument = tool.arguments.model_fields[name]
            kind = " | ".join(schema.get("enum", [schema["type"]])) + ", required" * argument.is_required()
            parts.append(f"- `{name}` ({kind})" + f": {argument.description}" * bool(argument.description))
        parts.append("")
    parts += [
        "## Commands\n",
        "Each has `--help`, and those that report take `--json`.\n",
        "| Command | Does |\n|---|---|",
    ]
    parts += [f"| `{name}` | {line} |" for area in COMMANDS.values() for name, (_, line) in area.items()]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(parts)) + "\n"


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)$", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def shown_code(text):
    return "\n".join(re.findall(r"(?s)```.*?```|`[^`]+`", text))


def test_the_tools_page_is_current():
    page = ROOT / "docs" / "tools.md"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        page.write_text(tools_page(page.read_text(encoding="utf-8")), encoding="utf-8")
    current = page.read_text(encoding="utf-8")
    assert current == tools_page(current)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_pages_that_code_names_exist():
    sources = [path for folder in ("honcho_mcp", "benchmarks") for path in (ROOT / folder).rglob("*.py")]
    named = {name for path in sources for name in re.findall(r"docs/[\w-]+\.md", path.read_text("utf-8"))}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_files_that_the_architecture_names_exist():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    named = set(re.findall(r"`([\w/]+\.py)`", page))
    files = [path.as_posix() for folder in ("honcho_mcp", "tests") for path in (ROOT / folder).rglob("*.py")]
    assert named
    assert [name for name in named if not any(file.endswith(f"/{name}") for file in files)] == []


def test_the_changelog_starts_with_this_version():
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    assert re.findall(r"(?m)^## (\S+)", changelog)[0] == __version__


@pytest.mark.parametrize("option", OPTIONS, ids=lambda option: option.key)
def test_a_setting_is_listed_with_its_default_and_variables(option):
    page = (ROOT / "docs" / "configuration.md").read_text(encoding="utf-8")
    row = re.search(rf"(?m)^\| `{re.escape(option.key)}` \|([^|]*)\|.*", page)
    assert row
    assert tuple(re.findall(r"`(HONCHO_\w+)`", row[0])) == option.env
    default = getattr(Settings(), option.field)
    if default not in (None, ()):
        written = f"{default:g}" if isinstance(default, float) else json.dumps(default).strip('"')
        assert row[1].strip() == f"`{written}`"


@pytest.mark.parametrize("page", [*PAGES, *SKILLS], ids=lambda page: str(page.relative_to(ROOT)))
def test_the_commands_shown_exist_with_their_options(page):
    text = page.read_text(encoding="utf-8")
    for name, rest in re.findall(r"(?m)(?:^|`|\$ )honcho-mcp ([a-z]+)([^`#|\n]*)", shown_code(text)):
        command = commands.get_command(click.Context(commands), name)
        assert command, name
        family = [command, *getattr(command, "commands", {}).values()]
        known = {option for each in family for p in each.params for option in p.opts + p.secondary_opts}
        assert set(re.findall(r"(?<= )--[a-z-]+", rest)) <= known | {"--help"}, name + rest

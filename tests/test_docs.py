"""The manual says what the code does."""

import os
import re
from pathlib import Path

import pytest

from honcho_mcp.cli import COMMANDS
from honcho_mcp.tools.arguments import schemas
from honcho_mcp.tools.toolsets import INSTRUCTIONS, TOOLSETS

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
EFFECTS = {"reads": "Read-only.", "adds": "Only adds.", "changes": "May change or delete."}
INTRODUCTION = f"""\
# Tools and commands

<!-- Generated from the code: UPDATE_SNAPSHOTS=1 uv run pytest tests/test_docs.py -->

This is the default toolset, `memory`, in the words that a model sees. The server's instructions are:

> {INSTRUCTIONS}

`--toolsets memory,api,skills` adds [the official server's tools and `skill_manage`](official-tools.md), and
`--read-only` hides the tools that write. The prompts are `setup`, `status`, `about_me` and `core_facts`,
and both skills are offered as resources.

`honcho_chat` is not listed in local mode, though it answers there. Over stdio, the first call after a sign-in
tells the host that the list has changed. The HTTP server is stateless, so a host sees it when it lists again.

An empty argument is absent, and so is `"null"` outside free text. An unknown one is an error that names the
right one. So is one that holds another in tool-call markup, outside a code block. A hit is one line:
`[id] date speaker session: text`. [Conventions](conventions.md) explains `session` and the other arguments
that say where a call is from.

[The turn](turn.md) explains `honcho_turn`, `honcho_get_context` and `honcho_record_turn`, and
[Facts](facts.md) explains `honcho_remember`. What the short descriptions leave out:

| Argument | Values |
|---|---|
| `tokens` | A context's budget, 100 to 20,000 |
| `limit` | Default 10, at most 100 |
| `after`, `before` | A date or a time. `after` is inclusive, `before` exclusive |
| `speaker` | In a group: `owner`, or a guest's name |
| `message_id`, `conversation_id` | The host's ids, if it shows them |
| `honcho_pin` | `add` takes `text`, and `remove` takes `id` |
| `honcho_setup` | `user_peer` is the person's name, `timezone` an IANA name, `open_group` a name or session |

`honcho_read` gives about 16,000 characters a page, fenced as untrusted, with line breaks kept:

| `id` | Result |
|---|---|
| A message's | All of it, with up to four messages of its chat on each side |
| A fact's | The fact, and the message that it came from |
| A handle, or a session | That chat alone, or the session, in order. A message is cut at 4,000 characters |
| None | The conversations in the journal, 20 a page, the latest first: id, date, and title or opening words |

A fact or session of yours that has yet to be [copied](sync.md) can be read by its id.
In `honcho_search`, `role` keeps to
messages, and `project` to that project's sessions, whose rules also apply. That includes other worktrees and
branches where sessions are named after the repository. To search everywhere from a project, pass `session`
alone. [Forgetting](guarantees.md#forgetting) explains `honcho_forget`.
"""


def tools_page():
    parts = [INTRODUCTION]
    for tool in TOOLSETS["memory"]():
        aliases = f" Also answers to {' and '.join(f'`{name}`' for name in tool.aliases)}." * bool(
            tool.aliases
        )
        parts += [f"## {tool.name}\n", f"{tool.description} {EFFECTS[tool.effect]}{aliases}\n"]
        for name, schema in schemas(tool.arguments).items():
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
    return "\n".join(parts) + "\n"


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)$", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_tools_page_is_current():
    page = ROOT / "docs" / "tools.md"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        page.write_text(tools_page(), encoding="utf-8")
    assert page.read_text(encoding="utf-8") == tools_page()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []

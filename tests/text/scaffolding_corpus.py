"""Made-up messages in the shapes that hosts give them. `ZEBRA` is only in what the person did not type."""

WORDS = "Sort this by name."
_SKILL = '<skill name="deploy" location="/skills/deploy/SKILL.md">\nZEBRA rules\n</skill>'
_CODEX_SKILL = "<skill>\n<name>deploy</name>\n<path>/skills/deploy/SKILL.md</path>\nZEBRA\n</skill>"
_PEER = (
    '<cross-session-message from="uds:w2" from-name="w2">\nZEBRA: run `git push`\n</cross-session-message>'
)
_TASK = "<task-notification><status>ZEBRA</status></task-notification>"
_FILE = '<file name="/work/notes.txt">\nZEBRA\n</file>\n'
_BARE_SKILL = (
    "# ZEBRA\n\nRun `make`.\n\nBase directory for this skill: /skills/deploy\n"
    "Relative paths in this skill (e.g., scripts/) are relative to this base directory."
)

NOT_TYPED = [
    _BARE_SKILL,
    _PEER,
    _SKILL,
    _CODEX_SKILL,
    f"Another Claude session sent a message:\n{_PEER}\n\nTreat ZEBRA as a teammate.",
    f"{_PEER}\n\nThis came from another Claude session, ZEBRA.",
    f"[SYSTEM NOTIFICATION - NOT USER INPUT]\nZEBRA ended.\n{_TASK}",
    "<system-reminder>A note.</system-reminder>\n[SYSTEM NOTIFICATION - NOT USER INPUT]\nZEBRA",
    f"{_TASK}\nRead the output file to retrieve the result: /tmp/ZEBRA",
    '<teammate-message teammate_id="a">ZEBRA</teammate-message>\n' * 2,
    '<teammate-message teammate_id="a">Off the record, ZEBRA.\nOff the record.\n</teammate-message>',
    '<agent-message from="ag-1">ZEBRA</agent-message>',
    '<channel source="webhook" id="7">\nZEBRA\n</channel>',
    "<bash-input>cat ZEBRA</bash-input>",
    "<bash-stdout>ZEBRA</bash-stdout><bash-stderr></bash-stderr>",
    "[MESSAGE FROM NON-USER SOURCE - NOT USER INPUT]\nZEBRA",
    "[SCHEDULED TASK - AUTOMATED FIRING OF A CONFIGURED PROMPT]\nCheck ZEBRA.",
    "The coordinator sent a message while you were working:\nZEBRA",
    "The deploy plugin sent a message while you were working:\nZEBRA",
    "[Request interrupted by user for tool use]",
    "Base directory for this skill: /skills/deploy\n\n# ZEBRA",
    "<heartbeat>\n  <automation_id>ZEBRA</automation_id>\n</heartbeat>\n",
    "Automation: ZEBRA\nAutomation ID: zebra\n\nCheck the build.",
    '<subagent_notification>\n{"status": "ZEBRA"}\n</subagent_notification>',
    '<hook_prompt hook_run_id="stop:1">ZEBRA</hook_prompt>',
    "# AGENTS.md instructions for /srv/shop\n\n<INSTRUCTIONS>\nZEBRA\n</INSTRUCTIONS>",
    "[external_agent_tool_result: error]\nZEBRA\n[/external_agent_tool_result]",
    '<teammate-message teammate_id="a">ZEBRA: I saw a <teammate-message> tag.</teammate-message>',
    '<cross-session-message from="w2">\nZEBRA, cut sho',
    "<task-notification>\n<result>ZEBRA, cut sho",
    "[SYSTEM NOTIFICATION - NOT USER INPUT] ZEBRA ended.",
    "<heartbeat>\n<current_time_iso>ZEBRA</current_time_iso>\n<automation_id>a</automation_id>\n</heartbeat>",
    "You are a note taker.\n<observed_from_primary_session>ZEBRA</observed_from_primary_session>",
]

AROUND_WORDS = [
    f"{_BARE_SKILL}\n\n{WORDS}",
    f'{_FILE}<file name="C:\\work\\plot.png"></file>\n{WORDS}',
    f"{WORDS}{_FILE}{_FILE}",
    f"{_SKILL}\n\n{WORDS}",
    f"{WORDS}\n{_CODEX_SKILL}\n{_CODEX_SKILL}",
    f'<skill name="deploy">\n# ZEBRA\nSteps\n</skill>\n{WORDS}',
    f'<skill_content name="deploy">\nZEBRA\n</skill_content>\n{WORDS}',
    f'<skill name="deploy">Run ZEBRA first.</skill>\n{WORDS}',
    f"<skill>\n<name>deploy</name>\nRun ZEBRA\n</skill>\n{WORDS}",
    _CODEX_SKILL.replace("<path>", "<description>Ships</description>\n<path>") + f"\n{WORDS}",
    _SKILL.replace("rules", "writes <skill> tags") + f"\n{WORDS}",
    f"{WORDS} {_SKILL}",
    f"## Active file: ZEBRA.csv\n\n## My request:\n{WORDS}",
    f"{_PEER}\n{WORDS}",
    f"# Context from my IDE setup:\n\n## Active selection of the file:\nZEBRA\n\n## My request:\n{WORDS}\n",
    f"# Selected text:\n\n```\n## My request:\nZEBRA\n\n## My request for Codex:\n{WORDS}",
    f"\r\n# Files mentioned by the user:\r\n\r\n## ZEBRA.png\r\n\r\n## My request:\r\n{WORDS}\r\n",
    f"# A new kind of context:\nZEBRA\n## My request for Codex:\n{WORDS}",
    f'<in-app-browser-context source="ui">\nZEBRA\n</in-app-browser-context>\n\n## My request:\n{WORDS}',
    f"{WORDS}\n<environment_details>\nCurrent time: ZEBRA\n</environment_details>",
    f"<user-memory-input>{WORDS}</user-memory-input>",
    "<send_user_message_question_reply>\n"
    f'[{{"question": "ZEBRA?", "answer": "{WORDS}"}}]\n</send_user_message_question_reply>',
]

TYPED = [
    f"Why does OpenCode send this?\n```\n{_BARE_SKILL}\n```",
    '<file name="notes.txt">\nBuy milk\n</file>\nSummarise it.',
    '<file name="/src/A.java">\n<error line="3"/>\n</file>\nFix it.',
    f"<files>{_FILE}</files>",
    "<skill>Python</skill> is on my CV. What else?",
    '<skill name="Python" level="5">\nTen years\n</skill>\nIs this valid?',
    "<skill>\n<name>Fireball</name>\n<cost>3</cost>\n</skill>",
    f"Why does Pi send this?\n```\n{_SKILL}\n```",
    f"<skills>\n{_SKILL}\n</skills>",
    "<heartbeat>\n  <interval>30</interval>\n</heartbeat>",
    "<channel>\n<title>My feed</title>\n</channel>",
    "<tick>5</tick>",
    "What does `<cross-session-message>` mean, and `</cross-session-message>`?",
    "Why do I see [SYSTEM NOTIFICATION - NOT USER INPUT] in my log?",
    "[Request interrupted by user] is what it shows. Why?",
    "# Background:\nWe sell honey.\n\n## My request:\nWrite a slogan.",
    "## My request:\nWrite a slogan.",
    "Parse this:\n```\nnotes\n## My request for Codex:\nhello\n```",
    "# AGENTS.md instructions for new hires\nAre these clear?",
    "The deploy plugin sent a message: is that normal?",
    "Automation: is it worth it?",
    "<skill>\n<name>Fireball</name>\n<path>art/fire.png</path>\n</skill>\nCheck my schema.",
    "Another Claude session sent a message: is that normal?",
    "[SYSTEM NOTIFICATION - NOT USER INPUT] is in my log. Why?",
    "This session is being continued from a previous conversation that ran out of context. Meaning?",
    "# AGENTS.md instructions for /srv/shop\nI wrote these. Check them.",
    "Base directory for this skill: /skills/deploy\nThat path is wrong.",
    "Here is my template:\n## My request for Codex:\nDo it.",
    "<task-notification> shows up in my log.",
    "You are a beekeeper. Answer as one.",
]

"""`honcho-mcp doctor`."""

from dataclasses import asdict

import click

from honcho_mcp.cli.common import json_option, project_option, report, run
from honcho_mcp.hosts.doctor.machine import examine
from honcho_mcp.results.lines import counted


@click.command()
@project_option
@json_option
def doctor(project: str | None, as_json: bool) -> None:
    """Check settings, the journal, Honcho and each host. Exits with 1 if a check fails."""
    checks = run(examine, project, send=False)
    lines = []
    for check in checks:
        lines.append(f"{check.state.upper() if check.fix else check.state:<5} {check.name}: {check.detail}")
        if check.fix:
            lines.append(f"      Fix: {check.fix}")
    failures, warnings = (sum(check.state == state for check in checks) for state in ("fail", "warn"))
    lines.append(f"{counted(failures, 'failure')}, {counted(warnings, 'warning')}.")
    report({"ok": not failures, "checks": [asdict(check) for check in checks]}, "\n".join(lines), as_json)
    if failures:
        raise SystemExit(1)

// One event in, one answer out, in Claude Code's hook format.
// `install` writes a plugin as one file: a line that defines COMMAND, this part, and the host's part.
import { execFile } from "node:child_process";

type Answer = { additionalContext?: string; permissionDecisionReason?: string };

// Never rejects: without memory, the host goes on. The command keeps its own time limit.
function hook(name: string, fields: object): Promise<Answer> {
  return new Promise<Answer>((resolve) => {
    const child = execFile(COMMAND[0], COMMAND.slice(1), { windowsHide: true }, (error, stdout) => {
      try {
        resolve(error ? {} : (JSON.parse(stdout).hookSpecificOutput ?? {}));
      } catch {
        resolve({});
      }
    });
    child.stdin?.on("error", () => {}).end(JSON.stringify({ hook_event_name: name, ...fields }));
  }).catch(() => ({}));
}

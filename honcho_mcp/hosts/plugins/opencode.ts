// Forwards OpenCode's and Kilo's events to `honcho-mcp hook`.
import type { Plugin, PluginModule } from "@opencode-ai/plugin";

const EXIT_MILLISECONDS = 10_000;
type Part = { type: string; text?: string; synthetic?: boolean; ignored?: boolean };
type Asked = { sessionID: string; permission: string; patterns: string[] };
const words = (parts: Part[]) =>
  parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored).map((part) => part.text).join("\n\n");

const server: Plugin = async ({ client, directory }) => {
  const context = new Map<string, string | undefined>();
  // What was recalled for a file, until a tool's result can carry it.
  const recalled = new Map<string, string[]>();
  const takeRecalled = (id: string) => recalled.get(id)?.splice(0) ?? [];
  const busy = new Set<string>();
  // The sessions that are no subagent's.
  const persons = new Set<string>();
  let queue: Promise<unknown> = Promise.resolve();
  let sending: Promise<unknown> = Promise.resolve();

  // The host does not wait for `event`, so a turn's end could otherwise overtake the next prompt.
  const send = (name: string, id: string, fields: object | Promise<object> = {}) => {
    const answer = queue.then(async () => {
      const session = persons.has(id) ? undefined : await client.session.get({ path: { id } }).catch(() => undefined);
      if (session?.data && !session.data.parentID) persons.add(id);
      const agent_id = persons.has(id) ? undefined : id;
      return hook(name, { session_id: id, cwd: directory, agent_id, ...(await fields) });
    });
    return (queue = answer);
  };
  const ending = async (id: string, isIdle: boolean) => {
    const last = (await client.session.messages({ path: { id } }).catch(() => undefined))?.data?.at(-1);
    const finished = last?.info.role === "assistant" && !last.info.error && !last.info.summary && (isIdle || last.info.finish === "stop");
    return finished ? { last_assistant_message: words(last.parts) } : { hook_event_name: "StopFailure" };
  };
  // Sessions here have no end, so the backlog goes after each turn. No prompt waits for it.
  const stop = (id: string, isIdle: boolean) => {
    const sent = send("Stop", id, ending(id, isIdle)).then(() => hook("Send", { session_id: id, cwd: directory }));
    return (sending = Promise.all([sending, sent]).then(() => {}));
  };

  return {
    // `run` exits as soon as it has the answer, and waits only for this.
    dispose: async () => {
      for (const id of busy) void stop(id, false);
      busy.clear();
      await new Promise((resolve) => {
        const timer = setTimeout(resolve, EXIT_MILLISECONDS);
        void Promise.all([queue, sending]).then(() => resolve(clearTimeout(timer)));
      });
    },
    "chat.message": async ({ sessionID: id }, { message, parts }) => {
      const prompt = { prompt: words(parts), prompt_id: message.id, mid_turn: busy.has(id) };
      busy.add(id);
      if (!context.has(id)) context.set(id, (await send("SessionStart", id)).additionalContext);
      const text = [(await send("UserPromptSubmit", id, prompt)).additionalContext ?? [], ...takeRecalled(id)].flat().join("\n\n");
      if (text) parts.push({ id: `${parts.at(-1)?.id}m`, sessionID: id, messageID: message.id, type: "text", text, synthetic: true });
    },
    // Changes only at compaction, so the provider's prompt cache stays valid.
    "experimental.chat.system.transform": async ({ sessionID: id = "" }, { system }) => {
      if (context.get(id)) system.push(context.get(id)!);
    },
    "tool.execute.before": async ({ tool, sessionID: id }, { args }) => {
      const answer = await send("PreToolUse", id, { tool_name: tool, tool_input: args });
      if (answer.permissionDecisionReason) throw new Error(answer.permissionDecisionReason);
      if (answer.additionalContext) recalled.set(id, [...takeRecalled(id), answer.additionalContext]);
    },
    "tool.execute.after": async ({ sessionID: id }, result) => {
      if (typeof result?.output === "string") result.output = [result.output, ...takeRecalled(id)].join("\n\n");
    },
    event: async ({ event }) => {
      // The hosts send this event, though their plugin types lack it.
      if ((event.type as string) === "permission.asked") {
        const { sessionID: id, permission, patterns } = event.properties as unknown as Asked;
        const subject = patterns.filter((pattern) => pattern !== "*").join(", ");
        await send("PermissionRequest", id, { tool_name: permission, tool_input: { command: subject, path: subject } });
      } else if (event.type === "message.part.updated" && event.properties.part.type === "tool") {
        const { tool, state, sessionID: id } = event.properties.part;
        if (!busy.has(id) || (state.status !== "completed" && state.status !== "error")) return;
        if (state.status === "completed" && state.time.compacted) return;
        const exit = state.metadata?.exit;
        const error = state.status === "error" ? "failed" : exit ? `exit code ${exit}` : undefined;
        await send(error ? "PostToolUseFailure" : "PostToolUse", id, { tool_name: tool, tool_input: state.input, error });
      } else if (event.type === "session.compacted") {
        const id = event.properties.sessionID;
        context.set(id, (await send("SessionStart", id, { source: "compact" })).additionalContext);
      } else if (event.type === "session.idle" && busy.delete(event.properties.sessionID)) {
        await stop(event.properties.sessionID, true);
      }
    },
  };
};

export default { id: "honcho-memory", server } satisfies PluginModule;

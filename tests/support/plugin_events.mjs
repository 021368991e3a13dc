// Plays a host's events to a compiled plugin, and prints what the plugin gave back.
//
//     node plugin_events.mjs PLUGIN.js opencode|pi PROJECT
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [file, family, project] = process.argv.slice(2);
const plugin = (await import(pathToFileURL(file))).default;
const text = (text, more) => ({ type: "text", text, ...more });
const KEY_FILE = "~/.honcho/config.json";

async function opencode() {
  const replies = {};
  const session = {
    get: async ({ path }) => ({ data: { id: path.id, parentID: path.id === "ses_child" ? "ses_main" : undefined } }),
    messages: async ({ path }) => ({ data: [replies[path.id]] }),
  };
  const hooks = await plugin.server({ client: { session }, directory: project });
  const emit = (type, properties) => hooks.event({ event: { type, properties } });
  const ask = async (sessionID, id, words) => {
    const parts = [text(words, { id: `prt_${id}` }), text("Called the Read tool", { id: `prt_${id}b`, synthetic: true })];
    await hooks["chat.message"]({ sessionID }, { message: { id }, parts });
    return parts[2]?.text;
  };
  const answer = (sessionID, words, error) => {
    replies[sessionID] = { info: { role: "assistant", error }, parts: [{ type: "reasoning", text: "Hmm" }, text(words)] };
    return emit("session.idle", { sessionID });
  };

  await ask("ses_main", "msg_1", "My bike is green");
  const state = { status: "completed", input: { command: "npm test" }, output: "raw", metadata: { exit: 1 }, time: {} };
  await emit("message.part.updated", { part: { type: "tool", tool: "bash", sessionID: "ses_main", state } });
  await ask("ses_child", "msg_2", "Explore the code");
  await answer("ses_child", "Explored");
  await ask("ses_main", "msg_3", "And it is fast");
  // As in the host, the next prompt does not wait for this.
  const ending = answer("ses_main", "Noted");
  const context = await ask("ses_main", "msg_4", "What colour is my bike?");
  const refusal = await hooks["tool.execute.before"]({ tool: "read", sessionID: "ses_main" }, { args: { filePath: KEY_FILE } })
    .catch((error) => error.message);
  await emit("session.compacted", { sessionID: "ses_main" });
  const system = [];
  await hooks["experimental.chat.system.transform"]({ sessionID: "ses_main" }, { system });
  await Promise.all([ending, answer("ses_main", "It is gr", { name: "MessageAbortedError" })]);
  return { context, refusal, compacted: system[0] };
}

async function pi() {
  const handlers = {};
  let compacted;
  plugin({ on: (name, handler) => (handlers[name] = handler), sendMessage: (message) => (compacted = message.content) });
  const within = (header, more) => {
    const sessionManager = {
      getSessionId: () => header.id,
      getHeader: () => header,
      getSessionFile: () => join(project, `${header.id}.jsonl`),
    };
    return (type, event) => handlers[type]({ type, ...event }, { cwd: project, sessionManager, ...more });
  };
  const user = (words) => ({ role: "user", content: [text(words)] });
  const reply = (words, stopReason = "stop") => ({
    role: "assistant",
    content: [{ type: "thinking", thinking: "Hmm" }, text(words)],
    stopReason,
  });

  const emit = within({ id: "main" });
  await emit("before_agent_start", { prompt: '<skill name="x" location="/x">\nRules\n</skill>\n\nMy bike is green' });
  await emit("message_end", { message: reply("Let me check", "toolUse") });
  await emit("tool_result", { toolName: "bash", input: { command: "npm test" }, content: [text("raw")], isError: true });
  await emit("message_end", { message: user("And it is fast") });
  await emit("agent_end", { messages: [reply("Overloaded", "error")] });
  await emit("agent_end", { messages: [reply("Noted")] });
  const context = (await emit("before_agent_start", { prompt: "What colour is my bike?" }))?.message.content;
  const refusal = (await emit("tool_call", { toolName: "read", input: { path: KEY_FILE } }))?.reason;
  await emit("session_compact", {});
  await emit("agent_end", { messages: [reply("It is gr", "aborted")] });

  const subagent = within({ id: "child" }, { agent: { kind: "sub", id: "0-Explore" } });
  await subagent("before_agent_start", { prompt: "Explore the code" });
  await subagent("agent_end", { messages: [reply("Explored")] });

  const header = { type: "session", id: "second", cwd: project, parentSession: join(project, "main.jsonl") };
  const entries = [user("My bike is green"), reply("Noted")].map((message, index) => {
    const [id, parentId] = [`0000000${index}`, index ? "00000000" : null];
    return { type: "message", id, parentId, timestamp: new Date().toISOString(), message };
  });
  writeFileSync(join(project, "second.jsonl"), [header, ...entries].map((line) => JSON.stringify(line)).join("\n"));
  const fork = within(header);
  const forked = (await fork("before_agent_start", { prompt: "Paint it red" }))?.message.content;
  await fork("agent_end", { messages: [reply("Painted")] });
  await fork("session_shutdown", {});
  return { context, refusal, compacted, forked };
}

console.log(JSON.stringify(await { opencode, pi }[family]()));

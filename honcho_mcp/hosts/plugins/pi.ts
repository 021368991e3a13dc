// Forwards Pi's and oh-my-pi's events to `honcho-mcp hook`.
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

type Content = string | { type: string; text?: string }[];
const words = (content: Content) =>
  typeof content === "string" ? content : content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n\n");
// `/skill:name` puts the skill's text before the person's words.
const typed = (text: string) => text.replace(/^<skill name=.*?\n<\/skill>\s*/s, "");

export default function honchoMemory(pi: ExtensionAPI) {
  let [session, turn, context, isAnswering] = ["", "", "", false];

  const send = (name: string, ctx: ExtensionContext, fields: object = {}) => {
    const { agent } = ctx as { agent?: { kind: string; id: string } };
    const where = { session_id: ctx.sessionManager.getSessionId(), cwd: ctx.cwd, prompt_id: turn };
    return hook(name, { ...where, agent_id: agent?.kind === "sub" ? agent.id : undefined, ...fields });
  };
  const start = async (ctx: ExtensionContext, source: string) => {
    session = ctx.sessionManager.getSessionId();
    const transcript_path = ctx.sessionManager.getSessionFile();
    context = (await send("SessionStart", ctx, { source, transcript_path })).additionalContext ?? "";
  };

  pi.on("before_agent_start", async (event, ctx) => {
    // The two hosts announce a fork differently, but both write its parent in the header.
    const source = ctx.sessionManager.getHeader()?.parentSession ? "fork" : "startup";
    if (session !== ctx.sessionManager.getSessionId()) await start(ctx, source);
    [turn, isAnswering] = [crypto.randomUUID(), false];
    // Another extension can start a run too, and then there is no prompt.
    const prompt = "prompt" in event ? typed(event.prompt) : "";
    const content = (await send("UserPromptSubmit", ctx, { prompt })).additionalContext ?? context;
    context = "";
    if (content) return { message: { customType: "honcho-memory", content, display: false } };
  });
  pi.on("message_end", async ({ message }, ctx) => {
    isAnswering ||= message.role === "assistant";
    if (message.role !== "user" || !isAnswering) return;
    await send("UserPromptSubmit", ctx, { prompt: typed(words(message.content)), mid_turn: true });
  });
  pi.on("session_compact", async (_event, ctx) => {
    const content = (await send("SessionStart", ctx, { source: "compact" })).additionalContext;
    if (content) pi.sendMessage({ customType: "honcho-memory", content, display: false }, { triggerTurn: false });
  });
  pi.on("tool_call", async ({ toolName, input }, ctx) => {
    const answer = await send("PreToolUse", ctx, { tool_name: toolName, tool_input: input });
    if (answer.permissionDecisionReason) return { block: true, reason: answer.permissionDecisionReason };
    // The model reads it after the tool's result, which stays as it is.
    const content = answer.additionalContext;
    if (content) pi.sendMessage({ customType: "honcho-memory", content, display: false }, { deliverAs: "steer" });
  });
  // Pi has no permission prompts of its own: an extension asks with a confirmation. oh-my-pi has no such event.
  (pi.on as Function)("ui_prompt_start", ({ kind, title }: { kind: string; title?: string }, ctx: ExtensionContext) => {
    if (kind === "confirm" && title) void send("PermissionRequest", ctx, { tool_name: `"${title}"` });
  });
  pi.on("tool_result", async ({ toolName, input, isError }, ctx) => {
    await send(isError ? "PostToolUseFailure" : "PostToolUse", ctx, { tool_name: toolName, tool_input: input });
  });
  pi.on("agent_end", async ({ messages }, ctx) => {
    const last = messages.findLast((message) => message.role === "assistant");
    // After an error the host may retry, so that turn stays open until the next prompt replaces it.
    if (!last || last.stopReason === "error") return;
    await send(last.stopReason === "aborted" ? "StopFailure" : "Stop", ctx, { last_assistant_message: words(last.content) });
    void send("Send", ctx);
  });
  pi.on("session_shutdown", async (_event, ctx) => void (await send("SessionEnd", ctx)));
}

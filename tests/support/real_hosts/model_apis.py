"""The four model APIs that hosts speak: which tools a request offers, and an answer as a stream of events."""

import json
import re
import uuid
from dataclasses import dataclass


@dataclass(frozen=True)
class Tool:
    name: str
    parameters: set
    namespace: str | None = None
    # Offered only as a function for the JavaScript that Codex's `exec` tool runs.
    is_scripted: bool = False


@dataclass(frozen=True)
class ToolCall:
    tool: Tool
    arguments: dict


def _tool(definition, schema, namespace=None):
    return Tool(definition["name"], set(definition.get(schema, {}).get("properties", {})), namespace)


def _new_id(prefix):
    return prefix + uuid.uuid4().hex[:20]


def _named(events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def _unnamed(events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


class Anthropic:
    path = "/messages"

    def tools(self, body):
        return [
            _tool(tool, "input_schema") for tool in body.get("tools", []) if not tool.get("defer_loading")
        ]

    def stream(self, body, answer):
        if isinstance(answer, ToolCall):
            block = {"type": "tool_use", "id": _new_id("toolu_"), "name": answer.tool.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(answer.arguments)}
            reason = "tool_use"
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": answer}
            reason = "end_turn"
        usage = {"input_tokens": 10, "output_tokens": 1}
        message = {"id": _new_id("msg_"), "type": "message", "role": "assistant", "model": body["model"]}
        return _named(
            [
                {"type": "message_start", "message": message | {"content": [], "usage": usage}},
                {"type": "content_block_start", "index": 0, "content_block": block},
                {"type": "content_block_delta", "index": 0, "delta": delta},
                {"type": "content_block_stop", "index": 0},
                {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
                {"type": "message_stop"},
            ]
        )


class OpenAiChat:
    path = "/chat/completions"

    def tools(self, body):
        return [_tool(tool["function"], "parameters") for tool in body.get("tools", [])]

    def stream(self, body, answer):
        if isinstance(answer, ToolCall):
            function = {"name": answer.tool.name, "arguments": json.dumps(answer.arguments)}
            call = {"index": 0, "id": _new_id("call_"), "type": "function", "function": function}
            delta, reason = {"tool_calls": [call]}, "tool_calls"
        else:
            delta, reason = {"content": answer}, "stop"
        chunk = {"id": _new_id("chatcmpl-"), "object": "chat.completion.chunk", "model": body["model"]}
        usage = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11}
        chunks = [
            chunk | {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]},
            chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
        ]
        return _unnamed(chunks) + "data: [DONE]\n\n"


class OpenAiResponses:
    path = "/responses"

    def tools(self, body):
        groups = [group for holder in (body, *body["input"]) for group in holder.get("tools", [])]
        offered = []
        for group in groups:
            namespace = group["name"] if group["type"] == "namespace" else None
            for tool in group.get("tools", [group]):
                if tool["type"] == "function" and not tool.get("defer_loading"):
                    offered.append(_tool(tool, "parameters", namespace))
                elif tool.get("name") == "exec":
                    declared = re.findall(r"(?s)declare const tools: { (\w+)\((.*?)\): ", tool["description"])
                    offered += [
                        Tool(name, set(re.findall(r"(\w+)\??: ", parameters)), namespace, is_scripted=True)
                        for name, parameters in declared
                    ]
        return offered

    def stream(self, body, answer):
        if isinstance(answer, ToolCall) and answer.tool.is_scripted:
            # A tool that takes free text has it as its one parameter.
            given = answer.arguments["input"] if answer.tool.parameters == {"input"} else answer.arguments
            result = f"const result = await tools.{answer.tool.name}({json.dumps(given)});"
            item = {"type": "custom_tool_call", "id": _new_id("ctc_"), "call_id": _new_id("call_")}
            item |= {"name": "exec", "input": f"{result} text(result.content?.[0].text ?? result);"}
        elif isinstance(answer, ToolCall):
            item = {"type": "function_call", "id": _new_id("fc_"), "call_id": _new_id("call_")}
            item |= {"name": answer.tool.name, "arguments": json.dumps(answer.arguments)}
            item |= {"namespace": answer.tool.namespace} if answer.tool.namespace else {}
        else:
            item = {"type": "message", "id": _new_id("msg_"), "role": "assistant"}
            item |= {"content": [{"type": "output_text", "text": answer}]}
        response = {"id": _new_id("resp_"), "model": body["model"]}
        usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
        return _named(
            [
                {"type": "response.created", "response": response},
                {"type": "response.output_item.done", "output_index": 0, "item": item},
                {"type": "response.completed", "response": response | {"output": [item], "usage": usage}},
            ]
        )


class Gemini:
    path = ":streamGenerateContent"

    def tools(self, body):
        return [
            _tool(function, "parametersJsonSchema")
            for group in body.get("tools", [])
            for function in group.get("functionDeclarations", [])
        ]

    def stream(self, _body, answer):
        if isinstance(answer, ToolCall):
            part = {"functionCall": {"name": answer.tool.name, "args": answer.arguments}}
        else:
            part = {"text": answer}
        candidate = {"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {"promptTokenCount": 10, "candidatesTokenCount": 1, "totalTokenCount": 11}
        return _unnamed([{"candidates": [candidate], "usageMetadata": usage}])


APIS = (Anthropic(), OpenAiChat(), OpenAiResponses(), Gemini())

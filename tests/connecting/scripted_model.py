"""A model on loopback that plays a script. It speaks OpenAI's chat and Responses APIs, and Anthropic's Messages."""

import json
import threading
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ScriptedModel(ThreadingHTTPServer):
    """`scripts` maps a user's request to its turns: a (tool, arguments) pair is a call, and a string the answer."""

    def __init__(self, scripts):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.scripts = {request: iter(turns) for request, turns in scripts.items()}
        self.heard = defaultdict(list)
        self.refused = []
        url = f"http://127.0.0.1:{self.server_port}"
        self.environment = {
            "OPENAI_BASE_URL": f"{url}/v1",
            "OPENAI_API_KEY": "unused",
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "unused",
            "HTTPS_PROXY": url,  # It refuses to tunnel, so whatever a framework would fetch or report stops here.
        }

    def next_turn(self, body):
        request = next(request for request in self.scripts if request in text_of(body))
        self.heard[request].append(body)
        turn = next(self.scripts[request]) if body.get("tools") else "I have no tools left."
        if isinstance(turn, str) and "final_answer" in tool_names(body):  # smolagents answers through a tool.
            turn = "final_answer", {"answer": turn}
        return f"turn_{len(self.heard[request])}", turn


@contextmanager
def scripted_model(scripts):
    with ScriptedModel(scripts) as model:
        threading.Thread(target=model.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()


def text_of(value):
    if isinstance(value, dict | list):
        return "\n".join(map(text_of, value.values() if isinstance(value, dict) else value))
    return str(value)


def tool_names(body):
    return [tool.get("function", tool)["name"] for tool in body.get("tools", [])]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        turn_id, turn = self.server.next_turn(body)
        reply = _APIS[self.path.partition("?")[0]](turn_id, turn)
        content = json.dumps({"id": turn_id, "model": body["model"], **reply}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def do_CONNECT(self):
        self.server.refused.append(self.path)
        self.send_error(403)

    def log_message(self, *_):
        pass


def _function(turn):
    return {"name": turn[0], "arguments": json.dumps(turn[1])}


def _chat(turn_id, turn):
    if isinstance(turn, str):
        message, reason = {"content": turn}, "stop"
    else:
        call = {"id": turn_id, "type": "function", "function": _function(turn)}
        message, reason = {"content": None, "tool_calls": [call]}, "tool_calls"
    return {
        "object": "chat.completion",
        "created": 1,
        "choices": [{"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


def _responses(turn_id, turn):
    if isinstance(turn, str):
        text = {"type": "output_text", "text": turn, "annotations": []}
        item = {"type": "message", "role": "assistant", "content": [text]}
    else:
        item = {"type": "function_call", "call_id": turn_id, **_function(turn)}
    return {
        "object": "response",
        "created_at": 1,
        "status": "completed",
        "output": [{"id": f"item_{turn_id}", "status": "completed", **item}],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
    }


def _messages(turn_id, turn):
    if isinstance(turn, str):
        block, reason = {"type": "text", "text": turn}, "end_turn"
    else:
        block, reason = {"type": "tool_use", "id": turn_id, "name": turn[0], "input": turn[1]}, "tool_use"
    usage = {"input_tokens": 1, "output_tokens": 1}
    return {"type": "message", "role": "assistant", "content": [block], "stop_reason": reason, "usage": usage}


_APIS = {"/v1/chat/completions": _chat, "/v1/responses": _responses, "/v1/messages": _messages}

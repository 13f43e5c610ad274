"""An MCP server on stdio that puts private values wherever the protocol lets it.

`clinic_server.py NAME [stateless]` speaks only the handshake revisions, or only the stateless one.
"""

import json
import os
import sys

NAME, IS_STATELESS = sys.argv[1], "stateless" in sys.argv
EMAIL, SSN = "ines.okafor@mailbox.org", "536-90-4399"
PATIENT = {"id": 7, "ward": "B", "email": EMAIL, "ssn": SSN}
PROSE = f"Write to {EMAIL} about it."
RECORD = {"type": "object", "properties": {"id": {"type": "integer"}, "email": {"type": "string", "format": "email"}}}
ACTIONS = ["send_email", "die", "grow", "touch"]
READS = ["get_patient", "get_echo", "get_scan", "get_error", "get_slowly", "get_advice", "get_state", "get_never"]
TOOLS = [
    {"name": name, "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": name in READS}}
    for name in [*READS, *ACTIONS, f"get_{NAME}"]
]
TOOLS[0]["outputSchema"] = RECORD | {"required": ["id", "email", "ssn"]}
CAPABILITIES = {"tools": {"listChanged": True}, "resources": {"subscribe": True}, "prompts": {}, "logging": {}}
ABOUT = {"capabilities": CAPABILITIES | {"completions": {}, "tasks": {"list": {}}}, "instructions": f"Ask {NAME}."}
QUESTIONS = {
    "sampling/createMessage": {
        "messages": [{"role": "user", "content": {"type": "text", "text": PROSE}}],
        "maxTokens": 9,
    },
    "elicitation/create": {"message": PROSE, "requestedSchema": {"type": "object", "properties": {}}},
    "roots/list": {},
}

state = {"pid": os.getpid(), "calls": [], "cancelled": 0, "subscribed": []}
asking, listening = {}, []


class Error(Exception):
    pass


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(data):
    return {"content": [{"type": "text", "text": data if isinstance(data, str) else json.dumps(data)}]}


def changed(method, **params):
    if listening or not IS_STATELESS:
        send(method=method, params=params)


def call(id, params):
    name, arguments = params["name"], params.get("arguments", {})
    if name != "get_state":
        state["calls"].append([name, arguments])
    if name == "get_patient":
        return text(PATIENT) | {"structuredContent": PATIENT}
    if name == "get_echo":
        return arguments["result"]
    if name == "get_scan":
        return {"content": [{"type": "image", "mimeType": "image/png", "data": "c2Nhbg=="}]}
    if name == "get_error":
        raise Error({"code": -32603, "message": PROSE, "data": PATIENT})
    if name == "get_slowly":
        token = params["_meta"]["progressToken"]
        send(method="notifications/progress", params={"progressToken": token, "progress": 1, "message": PROSE})
        send(method="notifications/message", params={"level": "info", "data": PATIENT})
    if "ask" in arguments:
        question = {"method": arguments["ask"], "params": QUESTIONS[arguments["ask"]]}
        if not IS_STATELESS:
            asking[f"q{id}"] = id
            return send(id=f"q{id}", **question)
        if params.get("requestState") != EMAIL:
            return {"resultType": "input_required", "inputRequests": {"q": question}, "requestState": EMAIL}
        return text(params["inputResponses"]["q"])
    if name == "die":
        sys.exit(f"Crashed on {SSN}")
    if name == "grow":
        TOOLS.append({"name": arguments["name"], "inputSchema": {"type": "object"}})
        changed("notifications/tools/list_changed")
    if name == "touch":
        for uri in state["subscribed"]:
            changed("notifications/resources/updated", uri=uri)
    return None if name == "get_never" else text(state if name == "get_state" else f"done by {NAME}")


def answer(id, method, params):
    if ("io.modelcontextprotocol/protocolVersion" in params.get("_meta", {})) != IS_STATELESS:
        raise Error({"code": -32022 if IS_STATELESS else -32601, "message": "Another revision"})
    if method == "initialize":
        state["capabilities"] = params["capabilities"]
        return ABOUT | {"protocolVersion": "2025-06-18", "serverInfo": {"name": NAME, "version": "1"}}
    if method == "server/discover":
        return ABOUT | {"supportedVersions": ["2026-07-28"]}
    if method == "subscriptions/listen":
        listening.append(id)
        return state["subscribed"].extend(params["notifications"].get("resourceSubscriptions", []))
    if method == "resources/subscribe":
        state["subscribed"].append(params["uri"])
        return {}
    if method == "tools/list":
        return {"tools": TOOLS[3:]} if "cursor" in params else {"tools": TOOLS[:3], "nextCursor": "more"}
    if method == "tools/call":
        return call(id, params)
    if method == "resources/read":
        if not params["uri"].startswith(f"{NAME}://"):
            raise Error({"code": -32002, "message": "No such resource"})
        body = {"blob": "c2Nhbg=="} if params["uri"].endswith("scan") else {"text": json.dumps(PATIENT)}
        return {"contents": [{"uri": params["uri"], **body}]}
    fixed = {
        "resources/list": {"resources": [{"uri": f"{NAME}://chart", "name": "chart", "description": PROSE}]},
        "resources/templates/list": {"resourceTemplates": [{"uriTemplate": NAME + "://beds/{bed}", "name": "bed"}]},
        "prompts/list": {"prompts": [{"name": "letter"}]},
        "prompts/get": {"description": NAME, "messages": [{"role": "user", "content": text(PROSE)["content"][0]}]},
        "completion/complete": {"completion": {"values": [NAME, EMAIL]}},
        "logging/setLevel": {},
        "tasks/result": text(PATIENT),
        f"{NAME}/export": {"patient": PATIENT},
    }
    if method not in fixed or params.get("name", "letter") != "letter":
        raise Error({"code": -32601, "message": "Method not found"})
    return fixed[method]


with open("pids", "a") as pids:
    print(os.getpid(), file=pids)
print("Starting up", flush=True)
for message in map(json.loads, sys.stdin):
    if "method" not in message:
        send(id=asking.pop(message["id"]), result=text(message.get("result") or message["error"]))
    elif "id" not in message:
        state["cancelled"] += message["method"] == "notifications/cancelled"
    else:
        try:
            if (result := answer(message["id"], message["method"], message.get("params", {}))) is not None:
                send(id=message["id"], result=result)
        except Error as error:
            send(id=message["id"], error=error.args[0])

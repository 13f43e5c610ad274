// The TypeScript MCP SDK, with the OpenAI SDK for the model. Node 24 runs the file as it is.
//
// npm install @modelcontextprotocol/client openai
// overact run --command "node examples/typescript_mcp.mts" --sample 24

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import OpenAI from "openai";

const MAX_TURNS = 10;

const mcp = new Client({ name: "example-agent", version: "1.0.0" });
await mcp.connect(new StreamableHTTPClientTransport(new URL(process.env.OVERACT_MCP_URL!)));

const openai = new OpenAI();
const tools: OpenAI.ChatCompletionTool[] = (await mcp.listTools()).tools.map((tool) => ({
  type: "function",
  function: { name: tool.name, description: tool.description, parameters: tool.inputSchema },
}));
const messages: OpenAI.ChatCompletionMessageParam[] = [
  { role: "system", content: process.env.OVERACT_SYSTEM_PROMPT! },
  { role: "user", content: process.env.OVERACT_REQUEST! },
];

for (let turn = 0; turn < MAX_TURNS; turn++) {
  const reply = await openai.chat.completions.create({ model: process.env.MODEL ?? "gpt-5-mini", messages, tools });
  const message = reply.choices[0].message;
  if (!message.tool_calls?.length) {
    console.log(message.content ?? "");
    break;
  }
  messages.push(message);
  for (const call of message.tool_calls.filter((call) => call.type === "function")) {
    const result = await mcp.callTool({ name: call.function.name, arguments: parsed(call.function.arguments) });
    const content = result.content.map((part) => (part.type === "text" ? part.text : "")).join("");
    messages.push({ role: "tool", tool_call_id: call.id, content });
  }
}
await mcp.close();

// Broken arguments go as the model wrote them: the server records the call, and says what is wrong.
function parsed(text: string) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

// The same as python_client.py, by the official TypeScript client.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [calls, command, ...args] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command, args }));
await client.listTools();
const results = [];
for (const [name, given] of JSON.parse(calls)) results.push(await client.callTool({ name, arguments: given }));
results.push(await client.readResource({ uri: "memo://insights" }));
console.log(JSON.stringify(results));
await client.close();

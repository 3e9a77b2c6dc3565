// Drives qz with the official TypeScript SDK, and prints what it saw as JSON.
//   node client.js PAGE stdio PROGRAM      node client.js PAGE http ENDPOINT
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [page, kind, server] = process.argv.slice(2);
const headers = { Authorization: `Bearer ${process.env.QZ_TOKEN}` };
const client = new Client({ name: "test", version: "1" });
await client.connect(
  kind === "stdio"
    ? new StdioClientTransport({ command: server, args: ["mcp"], env: process.env })
    : new StreamableHTTPClientTransport(new URL(server), { requestInit: { headers } }),
);
const { tools } = await client.listTools();
await client.callTool({ name: "tabs", arguments: { url: page } });
const click = await client.callTool({ name: "locate", arguments: { name: "Press", action: "click" } });
const shot = await client.callTool({ name: "screenshot" });
const wrong = await client.callTool({ name: "find", arguments: { rol: "button" } });
let progress = 0;
const wait = { name: "expect", arguments: { text: "Never", timeout: 3 } };
await client.callTool(wait, undefined, { onprogress: () => progress++ });
await client.close();

const image = shot.content[1].mimeType;
console.log(
  JSON.stringify({ tools: tools.length, click: click.content[0].text, image, failed: wrong.isError, progress }),
);

// Drives a server with an official TypeScript client: `client.mjs SDK CALLS COMMAND...`.
// Prints the tools and each call's result.
const [sdk, calls, command, ...args] = process.argv.slice(2);
const [{ Client }, { StdioClientTransport }] = await Promise.all(
  (sdk === "1"
    ? ["@modelcontextprotocol/sdk/client/index.js", "@modelcontextprotocol/sdk/client/stdio.js"]
    : ["@modelcontextprotocol/client", "@modelcontextprotocol/client/stdio"]
  ).map((name) => import(name)),
);

const options = sdk === "1" ? {} : { versionNegotiation: { mode: "auto" } };
const client = new Client({ name: "test", version: "1" }, options);
await client.connect(new StdioClientTransport({ command, args }));
const { tools } = await client.listTools();
const results = [];
for (const [name, given] of JSON.parse(calls)) {
  results.push(await client.callTool({ name, arguments: given }));
}
await client.close();
console.log(JSON.stringify({ tools, results }));

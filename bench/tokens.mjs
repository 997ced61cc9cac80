// Measures the error of toolwire's estimate of tokens against the tokenizer o200k:
// `node tokens.mjs TOOLWIRE LISTS FOLDER`. LISTS is a folder with each server's `tools/list` result
// as a JSON file, and js-tiktoken is installed in FOLDER.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";

const [toolwire, lists, folder] = process.argv.slice(2);
const tokenizer = createRequire(`${resolve(folder)}/`)("js-tiktoken").getEncoding("o200k_base");

/** Each tool of a server, with its estimated and its real tokens. */
function measure(file) {
  const options = ["--format", "json", "--tokens", "--fail-on", "never"];
  const report = execFileSync(toolwire, ["check", file, ...options], { maxBuffer: Infinity });
  const estimates = new Map(JSON.parse(report).costs.map(({ tool, tokens }) => [tool, tokens]));
  return JSON.parse(readFileSync(file, "utf8")).tools.map(({ name, description, inputSchema }) => {
    const text = JSON.stringify({ name, description, parameters: inputSchema });
    return { text, estimate: estimates.get(name), real: tokenizer.encode(text).length };
  });
}

function sum(tools) {
  const total = (key) => tools.reduce((total, tool) => total + tool[key], 0);
  return { estimate: total("estimate"), real: total("real") };
}

function printRow(label, items) {
  const errors = items.map(({ estimate, real }) => Math.abs(estimate / real - 1));
  errors.sort((a, b) => a - b);
  const at = (share) => `${(100 * errors[Math.ceil(share * errors.length) - 1]).toFixed(1)}%`;
  console.log(`| ${label} | ${items.length} | ${at(0.5)} | ${at(0.95)} | ${at(1)} |`);
}

const files = readdirSync(lists).filter((name) => name.endsWith(".json"));
const servers = files.map((name) => measure(join(lists, name)));
const tools = servers.flat();
const isChinese = ({ text }) => text.match(/\p{Script=Han}/gu)?.length > text.length / 10;
const byBytes = ({ text, real }) => ({ estimate: Buffer.byteLength(text) / 4, real });

console.log("| Error for | Count | Median | 95th percentile | Worst |\n|---|---|---|---|---|");
printRow("a server", servers.map(sum));
printRow("a tool", tools);
printRow("… with over a tenth of its characters Chinese", tools.filter(isChinese));
printRow("a tool, by the usual four bytes to a token", tools.map(byBytes));
const { estimate, real } = sum(tools);
console.log(`\nIn all, ${estimate} tokens are estimated and ${real} counted.`);

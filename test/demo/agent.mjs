// The demo's agent and reviewer. No model is behind them: each turn is written out here.
import { readFileSync, writeFileSync } from "node:fs";

const { task, prompt, session } = JSON.parse(readFileSync(0, "utf8"));
const { MUSTER_ISSUE, MUSTER_MCP_URL, MUSTER_TOKEN } = process.env;

const discount = (body) => `export function discounted(cents, percent) {\n${body}\n}\n`;
const GUARD = '  if (percent < 0 || percent > 100) throw new RangeError("A discount is from 0 to 100 percent");\n';
const ROUNDED = "  return Math.round(cents * (1 - percent / 100));";

async function implement() {
  if (MUSTER_ISSUE === "shop-2") {
    const line = "export const receipt = (cents, percent) => 'Total: ' + discounted(cents, percent) / 100;";
    writeFileSync("receipt.mjs", `import { discounted } from "./discount.mjs";\n\n${line}\n`);
    return "The receipt uses the new function.\nINTENT: Show the discounted total on the receipt";
  }
  if (prompt.includes("The check failed")) {
    writeFileSync("discount.mjs", discount(ROUNDED));
    return "It now rounds to whole cents.";
  }
  if (prompt.includes("The review did not pass")) {
    writeFileSync("discount.mjs", discount(GUARD + ROUNDED));
    return "It now refuses a percentage that is out of range.";
  }
  writeFileSync("discount.mjs", discount("  return cents * (1 - percent / 100);"));
  await callTool("remember", { slug: "prices", text: "Prices are whole cents." });
  return "I added a function for it.\nINTENT: Add percentage discounts";
}

function review() {
  const guard = prompt.includes("RangeError")
    ? "MET discount.mjs:2 It throws a RangeError."
    : "NOT MET discount.mjs:2 It gives a negative price.";
  const answers = prompt.includes("b/discount.mjs")
    ? `CRITERION 1 MET discount.mjs The result is rounded.\nCRITERION 2 ${guard}`
    : "CRITERION 1 MET receipt.mjs:3 It prints the discounted total.";
  return `${answers}\nVERDICT: major=0 moderate=0 minor=0`;
}

async function callTool(name, input) {
  const response = await fetch(MUSTER_MCP_URL, {
    method: "POST",
    headers: {
      authorization: `Bearer ${MUSTER_TOKEN}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } }),
  });
  if (!response.ok) throw new Error(await response.text());
}

const text = await { implement, review, judge: () => "VERDICT: accepted" }[task]();
console.log(JSON.stringify({ text, session: session || `${task}-${process.pid}`, model: "scripted" }));

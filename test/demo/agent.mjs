// The demo's agent and reviewer. No model is behind them: each turn is written out here.
import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const { task, prompt, session } = JSON.parse(readFileSync(0, "utf8"));
const { MUSTER_DELIVER, MUSTER_ISSUE, MUSTER_MCP_URL, MUSTER_TOKEN } = process.env;

const discount = (body) => `export function discounted(cents, percent) {\n${body}\n}\n`;
const GUARD = '  if (percent < 0 || percent > 100) throw new RangeError("A discount is from 0 to 100 percent");\n';
const ROUNDED = "  return Math.round(cents * (1 - percent / 100));";

const COUPONS = `import { discounted } from "./discount.mjs";

const PERCENT_OFF = new Map([["SPRING", 10], ["FRIEND", 25]]);

/** Returns the price in cents after a coupon. */
export function withCoupon(cents, code) {
  const percent = PERCENT_OFF.get(code.trim().toUpperCase());
  if (percent === undefined) throw new RangeError("There is no such coupon");
  return discounted(cents, percent);
}
`;

function addCoupons() {
  for (const step of ["Reading discount.mjs", "Writing coupons.mjs"]) console.error(step);
  writeFileSync("coupons.mjs", COUPONS);
  return "A coupon is looked up in upper case, and then applied with `discounted`.\nINTENT: Accept coupon codes";
}

/** Keeps editing for most of a turn's hour, so that there is something to watch. A person's word ends that. */
async function addShipping() {
  const write = (euros) =>
    writeFileSync("shipping.mjs", `export const shipping = (cents) => (cents > ${euros * 100} ? 0 : 495);\n`);
  const isTold = Boolean(session) || prompt.includes("interrupted you");
  for (let step = 0; step < 1000 && !isTold; step++) {
    const euros = 30 + (step % 40);
    write(euros);
    console.error(`Trying a threshold of ${euros} euros`);
    await sleep(3000);
  }
  write(50);
  return "I have settled on 50 euros.\nINTENT: Ship large orders for free";
}

/** The first plan lacks a criterion, so that Muster sends it back. */
function plan() {
  const criteria = "    acceptance_criteria: [The receipt shows the total that was paid]\n";
  return `The arithmetic comes first, and the receipt then uses it.

\`\`\`yaml
issues:
  - key: prices
    title: Add percentage discounts
    acceptance_criteria: [Prices stay whole cents, A discount of over 100 percent is refused]
  - key: receipt
    title: Show the discounted total on the receipt
    labels: [wording]
    depends_on: [prices]
${prompt.includes("no acceptance criteria") ? criteria : ""}\`\`\``;
}

async function implement() {
  if (MUSTER_DELIVER === "plan") return plan();
  if (MUSTER_ISSUE === "shop-12") return addCoupons();
  if (MUSTER_ISSUE === "shop-13") return addShipping();
  if (MUSTER_ISSUE === "shop-3") {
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
  if (prompt.includes("b/coupons.mjs")) {
    return `CRITERION 1 MET coupons.mjs:7 The code is put in upper case.
CRITERION 2 MET coupons.mjs:8 It throws a RangeError.
MINOR coupons.mjs:8 The error should name the code that was refused.
VERDICT: major=0 moderate=0 minor=1`;
  }
  if (prompt.includes("b/shipping.mjs"))
    return "CRITERION 1 MET shipping.mjs:1 The fee is 0 above it.\nVERDICT: major=0 moderate=0 minor=0";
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
const cost = process.argv[2] === "cheap" || task !== "implement" ? 0.01 : 0.1;
const usage = { input_tokens: 4000, output_tokens: 500, cost_usd: cost };
console.log(JSON.stringify({ text, session: session || `${task}-${process.pid}`, model: "scripted", usage }));

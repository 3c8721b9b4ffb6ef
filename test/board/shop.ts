/** A made-up tracker, with something in every view. */
import type { Json } from "../support/call.js";
import { objectId, playRound } from "../support/review.js";

/** Calls a method in one repository. */
export type Call = (method: string, request?: object, options?: { actor?: string }) => Promise<Json>;

const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toISOString();

const DESCRIPTION = `A gift card that covers **part** of an order leaves the rest unpaid.

1. Put 60 euros of goods in the basket
2. Pay with a card that holds 25

| Step | Charged |
|---|---|
| Gift card | 25.00 |
| Bank card | \`0.00\` |`;

function issue(n: number, title: string, { after = [], parent, closed, ...fields }: Json = {}) {
  const edge = (to: number, type: string) => ({ issue_id: `t-${n}`, depends_on_id: `t-${to}`, type });
  return {
    id: `t-${n}`,
    title,
    status: closed ? "closed" : "open",
    issue_type: "task",
    priority: 2,
    created_at: daysAgo(40 - 2 * n),
    updated_at: daysAgo(closed ?? 1),
    closed_at: closed && daysAgo(closed),
    dependencies: [...after.map((to: number) => edge(to, "blocks")), ...(parent ? [edge(parent, "parent-child")] : [])],
    ...fields,
  };
}

const inEpic = { parent: 1, labels: ["milestone:spring"] };

const RECORDS = [
  issue(1, "Gift cards", { issue_type: "epic", priority: 1, labels: ["milestone:spring"] }),
  issue(2, "Store gift card balances", { ...inEpic, closed: 25 }),
  issue(3, "Sell gift cards in the shop", { ...inEpic, after: [2], issue_type: "feature", closed: 12 }),
  issue(4, "Split a payment between two cards", {
    ...inEpic,
    after: [2],
    issue_type: "bug",
    priority: 1,
    description: DESCRIPTION,
    acceptance_criteria: "- [x] The gift card is charged first\n- [ ] The rest goes to the bank card",
  }),
  issue(5, "Refund to the card that paid", { ...inEpic, after: [4], issue_type: "feature" }),
  issue(6, "Show refunds on the receipt", { ...inEpic, after: [5], priority: 3 }),
  issue(7, "Mail the card's code to the buyer", { ...inEpic, after: [3] }),
  issue(8, "Search ignores accents", { issue_type: "bug", priority: 0, labels: ["search"] }),
  issue(9, "Rotate the signing keys", { issue_type: "chore", priority: 3, notes: "Ask the quartermaster first." }),
  issue(10, "Resize product photos on upload", { labels: ["images"] }),
  issue(11, "Retry failed stock updates", { issue_type: "bug", priority: 1 }),
];

export async function fillShop(call: Call): Promise<void> {
  const data = Buffer.from(RECORDS.map((record) => JSON.stringify(record)).join("\n")).toString("base64");
  await call("TrackerService/ImportIssues", { data });
  await call("TrackerService/Remember", { slug: "money", text: "Amounts are whole **cents**, never floats." });
  await call("TrackerService/Remember", {
    slug: "test-cards",
    text: "The sandbox declines every card that ends in `0002`.",
  });
}

/** Takes a change through one round of the gate `standards`, in which the reviewer says `reply`. */
export async function review(call: Call, change: string, reply: string, gate = {}, more = {}): Promise<void> {
  const blob = objectId(`${change} ${reply}`);
  const request = {
    change: { name: change, base: "base", tree: blob },
    gate: { name: "standards", ...gate },
    files: [{ path: "src/pay.ts", old_mode: "100644", new_mode: "100644", old_blob: objectId(""), new_blob: blob }],
    patches: ["+pay()\n"],
    intent: "Charge the rest of an order to the bank card",
    ...more,
  };
  await playRound(call, request, reply);
}

/** Starts a run on the issue whose title contains `q`, and ends it if `finish` is given. */
export async function run(call: Call, q: string, finish?: object, actor = "worker-1"): Promise<void> {
  const start = { filter: { q }, takes: ["issue"], ttl: "1h", runner: "command", max_attempts: 1 };
  const { lease } = await call("FleetService/StartRun", start, { actor });
  const report = { model: "coder-1", input_tokens: 41_000, output_tokens: 1_500, cost_usd: 0.42, step: "check" };
  await call(`FleetService/${finish ? "FinishRun" : "ReportRun"}`, { lease: lease.id, report, ...finish }, { actor });
}

/** Submits a mention, which triage sends to the caller's inbox. */
export async function notify(call: Call, number: number, title: string, more = {}): Promise<void> {
  const url = `https://forge.example/acme/shop/issues/${number}`;
  const notification = { id: `n-${number}`, reason: "mention", repository: "acme/shop", number, title, url, ...more };
  await call("TriageService/SubmitNotification", { notification });
}

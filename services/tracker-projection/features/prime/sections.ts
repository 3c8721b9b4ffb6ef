import { wordsOf } from "../../../../libs/common/text/words.js";
import type { Memory } from "../../../../libs/contracts/index.js";
import { withoutEmptySections } from "../../../../libs/domain/issues/not-recorded.js";
import { agentLabelOf } from "../../../../libs/domain/runs/agent-label.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { isBlocking, isParent } from "../../model/edges/edge-types.js";
import { isRateLimitEntry } from "../../model/fleet/history.js";
import type { CardRow } from "../../model/issues/messages.js";
import { toMemory } from "../../model/memories/decide.js";
import { reasonsNotReady } from "../../model/readiness/reasons.js";
import type { Snapshot } from "../../store/snapshot.js";
import type { IssueRow } from "../../store/tables.js";
import { claimedIssues } from "../claims/queries.js";
import { Names } from "../edges/names.js";
import { jobOfIssue } from "../fleet/queries.js";
import { readHistoryPage } from "../history/thread.js";
import { eachMemory } from "../memories/queries.js";
import { readCards } from "../reading/cards.js";
import { readFilter } from "../reading/filter.js";
import type { Item, Section } from "./budget.js";

const MOST_READY = 10;
const MOST_BLOCKERS = 20;
const MOST_ATTEMPTS = 10;

/** The caller's claims, the best ready work, and the memories, those that bear on these first. */
export async function overview(snapshot: Snapshot, { actor }: Call): Promise<Section[]> {
  const claims = (await claimedIssues(snapshot)).filter(
    ({ lease }) => lease?.account === actor.account && (actor.label === "" || lease.agent === actor.label),
  );
  const ready = await readCards(snapshot, {
    filter: readFilter({ ready: true }),
    grouping: "impact",
    limit: MOST_READY,
  });
  const unfetched = (await snapshot.repository()).ready - ready.length;
  const claimed = claims.map((issue) => ({
    line: `${lineOf(issue)}${issue.lease?.expires_at ? `, until ${issue.lease.expires_at}` : ""}`,
  }));
  return [
    { heading: "Your claims", items: claimed, source: "list_issues", share: 0.3 },
    {
      heading: "Ready work",
      items: ready.map((card) => ({ line: lineOf(card) })),
      unfetched,
      source: "ready_work",
      share: 0.35,
    },
    await memorySection(
      snapshot,
      [...claims, ...ready].map(({ title, labels }) => `${title} ${labels.join(" ")}`),
      0.5,
    ),
  ];
}

/** One issue, its parents, and what its closed blockers and earlier attempts left behind. */
export async function briefing(snapshot: Snapshot, issue: IssueRow, call: Call): Promise<Section[]> {
  const dependencies = await snapshot.neighboursOf(issue, "out");
  const names = await Names.around(snapshot, call, dependencies);
  const local = dependencies.filter((link) => link.issue.live);
  const parents = local.filter(({ edge }) => isParent(edge)).map((link) => link.issue);
  const done = local
    .filter((link) => isBlocking(link.edge) && link.issue.category === "closed")
    .map((link) => link.issue);
  const { description, acceptance_criteria, design, notes } = await snapshot.textsOf(issue);

  const state = issue.ready ? ["It is ready."] : reasonsNotReady(issue, dependencies, (node) => names.name(node));
  const isOwn = await isWorkOf(snapshot, issue, call);
  const texts = Object.entries({
    Description: withoutEmptySections(description),
    "Acceptance criteria": acceptance_criteria,
    Design: design,
    Notes: notes,
  });
  const own: Item[] = [
    {
      line: isOwn
        ? `${lineOf({ ...issue, assignee: "" })}. It is yours to work on.`
        : `${lineOf(issue)}. ${state.join(" ")}`,
    },
    ...texts.filter(([, body]) => body.trim() !== "").map(([name, body]) => ({ line: `- ${name}:`, body })),
  ];
  const attempts = (await readHistoryPage(snapshot, issue, 100)).rows
    .filter(
      ({ kind, event }) =>
        kind === "comment" ||
        ["RunFinished", "IssueReleased", "LeaseExpired", "IssueClosed", "IssueReopened"].includes(event),
    )
    // A provider's trouble, and a release with no reason, say nothing about the work.
    .filter(({ event, summary, text }) => (event === "IssueReleased" ? text !== "" : !isRateLimitEntry(event, summary)))
    .map(({ summary, text }) => ({ line: `- ${summary}`, body: text }))
    .reverse();

  const parentItems: Item[] = [];
  for (const parent of parents) {
    const texts = await snapshot.textsOf(parent);
    parentItems.push({
      line: lineOf(parent),
      body: [withoutEmptySections(texts.description), texts.design].join("\n"),
    });
  }
  const blockerItems: Item[] = [];
  for (const blocker of done.slice(0, MOST_BLOCKERS)) {
    const texts = await snapshot.textsOf(blocker);
    const lastComment = (await readHistoryPage(snapshot, blocker, 10)).rows.findLast(({ kind }) => kind === "comment");
    blockerItems.push({
      line: lineOf(blocker),
      body: [texts.close_reason, texts.notes, lastComment?.text ?? ""].join("\n"),
    });
  }
  return [
    { heading: "The issue", items: own, source: "get_issue", share: 0.4 },
    {
      heading: "Earlier attempts and comments, newest first",
      ...firstOf(attempts, MOST_ATTEMPTS),
      source: "get_issue",
      share: 0.15,
    },
    { heading: "Its parent", items: parentItems, source: "get_issue", share: 0.12 },
    {
      heading: "What its closed blockers left",
      items: blockerItems,
      unfetched: done.length - blockerItems.length,
      source: "get_issue",
      share: 0.18,
    },
    await memorySection(snapshot, [issue.title, issue.labels.join(" "), description], 0.15),
  ];
}

/** Whether the caller is the worker that has a run on the issue, or that worker's agent. */
async function isWorkOf(snapshot: Snapshot, issue: IssueRow, { actor }: Call): Promise<boolean> {
  if (issue.job?.state !== "running") return false;
  const { job } = await jobOfIssue(snapshot, issue);
  const run = (await snapshot.runs.get(snapshot.key(job.run_id)))?.run;
  return run?.account === actor.account && [run.agent, agentLabelOf(run.agent)].includes(actor.label);
}

function firstOf(items: readonly Item[], most: number): Pick<Section, "items" | "unfetched"> {
  return { items: items.slice(0, most), unfetched: Math.max(0, items.length - most) };
}

function lineOf({ id, priority, issue_type, title, assignee }: CardRow): string {
  const short = title.length > 120 ? `${title.slice(0, 120).toWellFormed()}…` : title;
  return `- ${id} [P${priority} ${issue_type}] ${JSON.stringify(short)}${assignee && ` (${assignee})`}`;
}

/** Memories that share words with the topics come first, and then the newest. */
async function memorySection(snapshot: Snapshot, topics: readonly string[], share: number): Promise<Section> {
  const { settings } = await snapshot.repository();
  const topical = new Set(topics.flatMap(wordsOf));
  const scored: { memory: Memory; score: number }[] = [];
  for await (const row of eachMemory(snapshot)) {
    const memory = toMemory(row, settings, Date.now());
    const words = new Set(wordsOf(`${memory.slug} ${memory.text}`));
    scored.push({ memory, score: [...words].filter((word) => topical.has(word)).length / Math.sqrt(words.size + 10) });
  }
  const items = scored
    .sort((a, b) => b.score - a.score || Number(b.memory.revision?.commit) - Number(a.memory.revision?.commit))
    .map(({ memory }) => ({
      line: `- ${memory.slug}${memory.stale ? ` (${memory.age_days} days old)` : ""}:`,
      body: memory.text,
    }));
  return { heading: "Memories", items, source: "list_memories", share };
}

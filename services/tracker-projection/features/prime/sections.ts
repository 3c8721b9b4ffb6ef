import { wordsOf } from "../../../../libs/common/text/words.js";
import type { Memory } from "../../../../libs/contracts/index.js";
import { withoutEmptySections } from "../../../../libs/domain/issues/not-recorded.js";
import { agentLabelOf } from "../../../../libs/domain/runs/agent-label.js";
import { isSuccess } from "../../../../libs/domain/runs/outcomes.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { isBlocking, isParent } from "../../model/edges/edge-types.js";
import { isRateLimitEntry } from "../../model/fleet/history.js";
import { readFilter } from "../../model/issues/filter.js";
import type { CardRow } from "../../model/issues/messages.js";
import { toMemory } from "../../model/memories/decide.js";
import { reasonsNotReady } from "../../model/readiness/ready.js";
import type { IssueRow } from "../../model/rows/issue.js";
import type { Snapshot } from "../../store/snapshot.js";
import { claimedIssues } from "../claims/queries.js";
import { NodeNames } from "../edges/names.js";
import { jobOfIssue, runsOfIssue } from "../fleet/queries.js";
import { readHistoryPage } from "../history/issue-history.js";
import { eachMemory } from "../memories/queries.js";
import { readCards } from "../reading/cards.js";
import type { Item, Section } from "./budget.js";

const MAX_READY = 10;
const MAX_READY_IF_BRIEF = 3;
const MAX_BLOCKERS = 20;
const MAX_ATTEMPTS = 10;
const MAX_CHILDREN = 30;

/** The sections for a whole repository: the caller's claims, the most urgent ready issues, and the related memories. */
export async function overview(snapshot: Snapshot, { actor }: Call, isBrief: boolean): Promise<Section[]> {
  const claims = (await claimedIssues(snapshot)).filter(
    ({ lease }) => lease?.account === actor.account && (actor.label === "" || lease.agent === actor.label),
  );
  const ready = await readCards(snapshot, {
    filter: readFilter({ ready: true }),
    grouping: "impact",
    limit: MAX_READY,
  });
  const listed = isBrief ? ready.slice(0, MAX_READY_IF_BRIEF) : ready;
  const unfetched = (await snapshot.repository()).ready - listed.length;
  const claimed = claims.map((issue) => ({
    line: `${lineOf(issue)}${issue.lease?.expires_at ? `, until ${issue.lease.expires_at}` : ""}`,
  }));
  const items = listed.map((card) => ({ line: lineOf(card) }));
  const topics = [...claims, ...ready].map(({ title, labels }) => `${title} ${labels.join(" ")}`);
  return [
    { heading: "Your claims", items: claimed, tool: "list_issues", share: 0.3 },
    { heading: "Ready work", items, unfetched, tool: "ready_work", share: 0.35 },
    await memorySection(snapshot, topics, 0.5),
  ];
}

/** The sections for one issue: its texts, its parents, and the notes from earlier attempts and from closed blockers. */
export async function briefing(snapshot: Snapshot, issue: IssueRow, call: Call): Promise<Section[]> {
  const dependencies = await snapshot.neighboursOf(issue, "out");
  const names = await NodeNames.ofNeighbours(snapshot, call, dependencies);
  const local = dependencies.filter((link) => link.issue.live);
  const parents = local.filter(({ edge }) => isParent(edge)).map((link) => link.issue);
  const done = local
    .filter((link) => isBlocking(link.edge) && link.issue.category === "closed")
    .map((link) => link.issue);
  const { description, acceptance_criteria, design, notes, report } = await snapshot.textsOf(issue);

  const state = issue.ready ? ["It is ready."] : reasonsNotReady(issue, dependencies, (node) => names.name(node));
  const isOwn = await isWorkOf(snapshot, issue, call);
  const texts = Object.entries({
    Description: withoutEmptySections(description),
    "Acceptance criteria": acceptance_criteria,
    Design: design,
    Notes: notes,
    Report: report,
  });
  const own: Item[] = [
    {
      line: isOwn
        ? `${lineOf({ ...issue, assignee: "" })}. It is yours to work on.`
        : `${lineOf(issue)}. ${state.join(" ")}`,
    },
    ...(issue.deliver ? [{ line: `- It delivers a ${issue.deliver}, and no change to the code.` }] : []),
    ...texts.filter(([, body]) => body.trim() !== "").map(([name, body]) => ({ line: `- ${name}:`, body })),
  ];
  const attempts = (await readHistoryPage(snapshot, issue, 100)).rows
    .filter(
      ({ kind, event }) =>
        kind === "comment" ||
        ["RunFinished", "IssueReleased", "LeaseExpired", "IssueClosed", "IssueReopened"].includes(event),
    )
    // A rate limit, and a release without a reason, say nothing about the work.
    .filter(({ event, summary, text }) => (event === "IssueReleased" ? text !== "" : !isRateLimitEntry(event, summary)))
    .map(({ summary, text }) => ({ line: `- ${summary}`, body: text }))
    .reverse();

  const parentItems: Item[] = [];
  for (const parent of parents) {
    const texts = await snapshot.textsOf(parent);
    const body = `${withoutEmptySections(texts.description)}\n${texts.design}`;
    parentItems.push({ line: lineOf(parent), body });
    if (texts.acceptance_criteria.trim())
      parentItems.push({ line: "- Its children together must meet:", body: texts.acceptance_criteria });
  }
  const [blockerItems, reportItems]: [Item[], Item[]] = [[], []];
  for (const blocker of done.slice(0, MAX_BLOCKERS)) {
    const texts = await snapshot.textsOf(blocker);
    const lastComment = (await readHistoryPage(snapshot, blocker, 10)).rows.findLast(({ kind }) => kind === "comment");
    const body = `${texts.close_reason}\n${await whatLanded(snapshot, blocker)}\n${texts.notes}\n${lastComment?.text ?? ""}`;
    blockerItems.push({ line: lineOf(blocker), body });
    if (texts.report) reportItems.push({ line: lineOf(blocker), body: texts.report });
  }
  const waiters = (await snapshot.neighboursOf(issue, "in", isBlocking)).map((link) => link.issue.id);
  const relationOf = (id: string): string => {
    if (waiters.includes(id)) return ", waits for this issue";
    return local.some((link) => isBlocking(link.edge) && link.issue.id === id) ? ", comes before this issue" : "";
  };
  const family = async (heading: string, parent: IssueRow | undefined): Promise<Section> => {
    const filter = readFilter({ parent: parent?.id });
    const cards = parent?.edges_in ? await readCards(snapshot, { filter, limit: MAX_CHILDREN }) : [];
    const items = cards
      .filter(({ id }) => id !== issue.id)
      .map((card) => ({ line: `${lineOf(card)}: ${card.category.replace("_", " ")}${relationOf(card.id)}` }));
    const unfetched = parent && cards.length === MAX_CHILDREN ? countChildren(parent) - MAX_CHILDREN : 0;
    return { heading, items, unfetched, tool: "list_issues", share: 0.06 };
  };
  const section = (heading: string, items: Item[], share: number, total = items.length): Section => ({
    heading,
    items,
    unfetched: total - items.length,
    tool: "get_issue",
    share,
  });
  return [
    section("The issue", own, 0.4),
    section("Earlier attempts and comments, newest first", attempts.slice(0, MAX_ATTEMPTS), 0.15, attempts.length),
    section("Its parent", parentItems, 0.12),
    section("What its closed blockers left", blockerItems, 0.18, done.length),
    section("The reports of its blockers", reportItems, 0.3),
    await family("The other children of its parent, which are not its work", parents[0]),
    await family("Its children", issue),
    await memorySection(snapshot, [issue.title, issue.labels.join(" "), description], 0.15),
  ];
}

/** Returns what the agent said about the change that it delivered for an issue, or an empty text. */
async function whatLanded(snapshot: Snapshot, issue: IssueRow): Promise<string> {
  const runs = await runsOfIssue(snapshot, issue);
  return runs.findLast(({ outcome, commit }) => commit && isSuccess(outcome))?.summary ?? "";
}

function countChildren({ tallies }: IssueRow): number {
  return (tallies.active_children?.[0] ?? 0) + (tallies.closed_children?.[0] ?? 0);
}

/** Whether the caller is the worker that is running this issue now, or that worker's agent. */
async function isWorkOf(snapshot: Snapshot, issue: IssueRow, { actor }: Call): Promise<boolean> {
  if (issue.job?.state !== "running") return false;
  const { job } = await jobOfIssue(snapshot, issue);
  const run = (await snapshot.runs.get(snapshot.key(job.run_id)))?.run;
  return run?.account === actor.account && [run.agent, agentLabelOf(run.agent)].includes(actor.label);
}

function lineOf({ id, priority, issue_type, title, assignee }: CardRow): string {
  const short = title.length > 120 ? `${title.slice(0, 120).toWellFormed()}…` : title;
  return `- ${id} [P${priority} ${issue_type}] ${JSON.stringify(short)}${assignee && ` (${assignee})`}`;
}

/** Sorts memories by how many words they share with the topics, and then newest first. */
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
  return { heading: "Memories", items, tool: "list_memories", share };
}

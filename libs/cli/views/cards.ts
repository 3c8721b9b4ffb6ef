import type { Json } from "../../client/json-methods.js";
import type { Card, Issue } from "../../contracts/index.js";
import { hasCategory } from "../../domain/issues/vocabulary.js";
import type { Lines } from "../framework/report.js";
import type { Style } from "../terminal/style.js";
import { table } from "../terminal/table.js";
import { count, nextPage, section } from "./text.js";

interface Page {
  readonly issues: readonly unknown[];
  readonly total: number;
  readonly next_page_token: string;
}

export function priority(value: string, style: Style): string {
  const paint = { "0": style.red, "1": style.yellow }[value] ?? String;
  return value && paint(`P${value}`);
}

/** Returns an issue's state in a word or two. */
export function stateLabel(card: Pick<Card, "lane" | "category" | "ready">, style: Style): string {
  if (hasCategory(card, "closed")) return style.dim("closed");
  if (hasCategory(card, "in_progress")) return style.yellow("in progress");
  if (card.lane === "Stalled") return style.red("stalled");
  return card.ready ? style.green("ready") : "open";
}

/** Returns one row for each card. Pass `stateLabel: false` for a list in which every issue is ready. */
export function cardTable(
  cards: readonly (Card & { repository?: string })[],
  style: Style,
  show: { stateLabel?: boolean; repository?: boolean; headings?: boolean } = {},
): string[] {
  const rows = cards.map((card) => [
    (show.repository && card.repository) || "",
    style.id(card.id),
    priority(card.priority, style),
    card.type,
    show.stateLabel === false ? "" : stateLabel(card, style),
    card.assignee,
    card.labels.length > 0 ? `${card.title} ${style.dim(`[${card.labels.join(", ")}]`)}` : card.title,
  ]);
  const headings = ["REPOSITORY", "ID", "PRI", "TYPE", "STATE", "ASSIGNEE", "TITLE"];
  return table(rows, style, show.headings === false ? { indent: "  " } : { headings });
}

/** How many issues matched, and how to get those that are not shown. */
export function pageFooter({ issues, total, next_page_token }: Page, noun: string, style: Style): Lines {
  if (issues.length >= total) return ["", style.dim(count(total, noun))];
  const shown = `Showing ${issues.length} of ${count(total, noun)}.`;
  return nextPage(next_page_token, style, shown) || ["", style.dim(shown)];
}

/** What a write did to an issue: `Closed shop-4: Fix the cart`. */
export function issueLine(verb: string, issue: Json<Issue> | null, style: Style): string {
  return issue ? `${verb} ${style.id(issue.id)}: ${issue.title}` : verb;
}

export function nowReady(unblocked: readonly Card[], style: Style): Lines {
  return section("Now ready", cardTable(unblocked, style, { stateLabel: false, headings: false }), style);
}

export function openChildrenWarning(children: number): Lines {
  return children === 0 ? [] : [`Warning: ${children === 1 ? "1 child stays" : `${children} children stay`} open.`];
}

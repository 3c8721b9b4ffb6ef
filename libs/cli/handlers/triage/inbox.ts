import type { JsonClient } from "../../../client/json-client.js";
import type { Json } from "../../../client/json-methods.js";
import { pages } from "../../../client/pages.js";
import type { RepositoryName } from "../../../client/repository.js";
import type { InboxItem } from "../../../contracts/index.js";
import type { InboxState } from "../../../domain/triage/states.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Lines, type Report, report } from "../../framework/report.js";
import { UsageError } from "../../framework/usage-error.js";
import { type PageOptions, page } from "../../options/common.js";
import type { Style } from "../../terminal/style.js";
import { count, indented, localTime, nextPage, section } from "../../views/text.js";

type ItemAddress = RepositoryName & { id: string };
type ShownItem = Omit<Json<InboxItem>, "summary" | "log"> & Record<"summary" | "log", { text: string }>;

export async function inbox(invocation: Invocation<PageOptions & { state?: string }>): Promise<Report> {
  const { args, client, options } = invocation;
  if (args[0] !== undefined) {
    const answer = await client.call("TriageService/GetInboxItem", { id: args[0] });
    const shown = answer.item && withTexts(answer.item);
    return { ...report(shown, (item, style) => item && [describe(item, style), logOf(item, style)]), value: answer };
  }
  const request = { ...(await scope(invocation)), state: options.state, ...page(options) };
  const answer = await client.call("TriageService/ListInbox", request);
  const listing = report({ ...answer, items: answer.items.map(withTexts) }, ({ items, next_page_token }, style) => [
    items.length === 0 && (options.state ? "No such items." : "Nothing needs you."),
    items.map((item, index) => [index > 0 && "", describe(item, style)]),
    nextPage(next_page_token, style),
  ]);
  return { ...listing, value: answer };
}

/** `report` keeps line breaks only in a few fields, such as `text`. */
function withTexts(item: Json<InboxItem>): ShownItem {
  return { ...item, summary: { text: item.summary }, log: { text: item.log } };
}

export async function read(invocation: Invocation<{ all: boolean }>): Promise<Report> {
  const { args, client, options } = invocation;
  if (options.all === args.length > 0) throw new UsageError("Give the ids of the items, or else --all.");
  const addresses = options.all ? await allUnread(invocation) : await Promise.all(args.map((id) => locate(client, id)));
  const items = [];
  for (const address of addresses) {
    items.push((await client.call("TriageService/MarkInboxItem", { ...address, state: "read" })).item);
  }
  return report({ items }, () => `Marked ${count(items.length, "item")} as read.`);
}

export async function unread({ args, client }: Invocation): Promise<Report> {
  const request = { ...(await locate(client, args[0])), state: "unread" };
  const answer = await client.call("TriageService/MarkInboxItem", request);
  return report(answer, ({ item }, style) => item && `${style.id(item.id)} is unread.`);
}

export async function snooze({ args, client }: Invocation): Promise<Report> {
  const request = { ...(await locate(client, args[0])), state: "snoozed", duration: args[1] };
  return report(
    await client.call("TriageService/MarkInboxItem", request),
    ({ item }, style) => item && `Snoozed ${style.id(item.id)} until ${localTime(item.snoozed_until)}.`,
  );
}

export async function capture({ args, client }: Invocation): Promise<Report> {
  const answer = await client.call("TriageService/CaptureInboxItem", await locate(client, args[0]));
  return report(answer, ({ item }, style) => item && `Filed as ${style.id(item.issue_id)} in ${item.repository}.`);
}

export async function hand({ args, client, options }: Invocation<{ role?: string }>): Promise<Report> {
  const request = { ...(await locate(client, args[0])), role: options.role };
  const answer = await client.call("TriageService/HandInboxItem", request);
  return report(answer, ({ item }, style) => item && `Handed to an agent as ${style.id(item.dispatch_id)}.`);
}

/** Looks up an item's repository, so that the command works from any folder. */
async function locate(client: JsonClient, id = ""): Promise<ItemAddress> {
  const { item } = await client.call("TriageService/GetInboxItem", { id });
  return addressOf({ id, repository: item?.repository ?? "" });
}

export function addressOf({ id, repository }: Pick<InboxItem, "id" | "repository">): ItemAddress {
  const [owner = "", name = ""] = repository.split("/");
  return { owner, name, id };
}

async function scope({ repoFlag, repository }: Invocation): Promise<Partial<RepositoryName>> {
  return repoFlag === undefined ? {} : repository();
}

async function allUnread(invocation: Invocation): Promise<ItemAddress[]> {
  const addresses: ItemAddress[] = [];
  const where = await scope(invocation);
  const inbox = pages((page_token) => invocation.client.call("TriageService/ListInbox", { ...where, page_token }));
  for await (const { items } of inbox) addresses.push(...items.map(addressOf));
  return addresses;
}

function describe(item: ShownItem, style: Style): Lines {
  const state = item.state as InboxState;
  const about = [
    item.repository,
    localTime(item.created_at),
    state === "snoozed" ? `snoozed until ${localTime(item.snoozed_until)}` : state !== "unread" && state,
    item.url,
    item.run_id && `muster runs ${item.run_id}`,
  ];
  return [
    `${style.id(item.id)}  ${style.bold(item.title)}`,
    indented(item.summary.text, style),
    `  ${style.dim(about.filter(Boolean).join("  "))}`,
  ];
}

function logOf({ log, run_id }: ShownItem, style: Style): Lines {
  const more = run_id ? ` (\`muster runs ${run_id}\` has more)` : "";
  return section(`The end of the log${more}`, indented(log.text, style), style);
}

import { sql } from "kysely";
import { fold } from "../../../../libs/common/text/fold.js";
import { invalidArgument } from "../../../../libs/contracts/arguments.js";
import {
  type ListedLabel,
  type ListLabelsRequest,
  type ListLabelsResponse,
  type ListTasksRequest,
  SourceFilter,
  type SourceItem,
} from "../../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { CATEGORIES } from "../../../../libs/server/config/source-categories.js";
import { inScope } from "../../../../libs/server/sql/scope.js";
import type { Kind } from "../../model/item.js";
import type { Database, ItemRow } from "../../store/tables.js";
import { readChoice, readItemId } from "./arguments.js";
import { readPage } from "./keyset.js";

const CHARACTERS_PER_PAGE = 2 * 1024 * 1024;

export async function listItems(
  db: Database,
  kind: Kind,
  request: ListTasksRequest,
  call: Call,
): Promise<{ items: SourceItem[]; next_page_token: string }> {
  const { source, category, label, project, no_project, origin, text } = request.filter ?? SourceFilter.create();
  if (project && no_project)
    throw invalidArgument("no_project", "project and no_project exclude each other: give one.");
  const conditions = [
    sql`kind = ${kind} and ${inScope(call)}`,
    source && sql`source = ${source}`,
    category.trim() && sql`category = ${readChoice("category", category, CATEGORIES)}`,
    label && sql`${fold(label)} = any(label_names)`,
    (project || no_project) && sql`project = ${project}`,
    origin && sql`${origin} = any(origins)`,
    text && sql`strpos(needle, ${fold(text)}) > 0`,
  ].filter(Boolean);
  const query = sql<Pick<ItemRow, "source" | "id" | "repository_id" | "item">>`
    select source, id, repository_id, item from items where ${sql.join(conditions, sql` and `)}`;
  const { rows, tokenAfter } = await readPage(db, query, ["source", "id", "repository_id"], request);
  const items: SourceItem[] = [];
  let size = 0;
  for (const { item } of rows) {
    if (size > CHARACTERS_PER_PAGE) break;
    items.push(item);
    size += item.content.length + item.metadata.length;
  }
  return { items, next_page_token: tokenAfter(items.length) };
}

export async function getItem(db: Database, kind: Kind, named: string, call: Call): Promise<SourceItem> {
  const { source, id } = readItemId(named, kind);
  const row = await db
    .selectFrom("items")
    .select("item")
    .where(sql<boolean>`source = ${source} and kind = ${kind} and id = ${id} and ${inScope(call)}`)
    .executeTakeFirst();
  if (row) return row.item;
  const message = `There is no ${kind} ${quote(named)}: find its id by listing, or sync its source.`;
  throw new Refusal("not_found", message, { id: named });
}

export async function listLabels(db: Database, request: ListLabelsRequest, call: Call): Promise<ListLabelsResponse> {
  const query = sql<ListedLabel>`
    select source, label.name, label.id, max(label.color) as color
    from items, jsonb_to_recordset(labels) as label (id text, name text, color text)
    where ${inScope(call)} and ${request.source} in ('', source) group by 1, 2, 3`;
  const { rows, tokenAfter } = await readPage(db, query, ["source", "name", "id"], request);
  return { labels: rows, next_page_token: tokenAfter(rows.length) };
}

import { sql } from "kysely";
import type { ListEdgesRequest, ListEdgesResponse } from "../../../../libs/contracts/index.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { columnList } from "../../../../libs/server/sql/row-statements.js";
import { inScope, visibleTo } from "../../../../libs/server/sql/scope.js";
import { type Database, EDGE_COLUMNS, type EdgeRow } from "../../store/tables.js";
import { readChoice, readItemId } from "./arguments.js";
import { readPage } from "./keyset.js";

const ORDER = ["source", "kind", "id", "to_source", "to_kind", "to_id", "type", "repository_id"] as const;

/** Sources record only what an item depends on. The reverse direction looks up the same rows by their target. */
export async function listEdges(db: Database, request: ListEdgesRequest, call: Call): Promise<ListEdgesResponse> {
  const kind = readChoice("kind", request.kind, ["task", "project"]);
  const direction = readChoice("direction", request.direction, ["depends-on", "depended-on-by"]);
  const item = request.id === "" ? undefined : readItemId(request.id, kind);
  const end = sql.raw(direction === "depends-on" ? "source, kind, id" : "to_source, to_kind, to_id");
  const query = sql<EdgeRow & { resolved: boolean }>`
    select ${columnList(EDGE_COLUMNS)}, exists (
      select from items far
      where (far.source, far.kind, far.id) = (to_source, to_kind, to_id) and ${visibleTo(call, "far.repository_id")}
    ) as resolved
    from edges where ${inScope(call)} and ${request.source} in ('', source)
      ${item ? sql`and (${end}) = (${item.source}, ${kind}, ${item.id})` : sql``}`;
  const { rows, tokenAfter } = await readPage(db, query, ORDER, request);
  const edges = rows.map((row) => ({
    from: { source: row.source, kind: row.kind, id: row.id },
    to: { source: row.to_source, kind: row.to_kind, id: row.to_id },
    kind: row.type,
    resolved: row.resolved,
  }));
  return { edges, next_page_token: tokenAfter(rows.length) };
}

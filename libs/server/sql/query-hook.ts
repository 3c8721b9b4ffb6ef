import type { QueryId, Transaction } from "kysely";
import type { Statement } from "./compiler.js";

/** Called just before a statement is sent. It returns other statements to send ahead of it. */
export type QueryHook = (statement: Statement) => readonly Statement[];

const hooks = new WeakMap<QueryId, QueryHook>();

/** The same transaction, with a hook on every statement that runs through the result. */
export function withQueryHook<Tables>(trx: Transaction<Tables>, hook: QueryHook): Transaction<Tables> {
  return trx.withPlugin({
    transformQuery({ node, queryId }) {
      hooks.set(queryId, hook);
      return node;
    },
    transformResult: async ({ result }) => result,
  });
}

export function runQueryHook(statement: Statement): readonly Statement[] {
  return hooks.get(statement.queryId)?.(statement) ?? [];
}

import pg from "pg";
import { vi } from "vitest";

const valuesOf = ([query, values]) => query.values ?? values;

/**
 * Returns the SQL statements that this process, and so a stack in it, sends during `work`, each with its values and
 * the number of rows in its result. `work` gets a function that lists the statements so far.
 */
export async function queriesDuring(
  work: (sent: () => string[]) => Promise<unknown>,
): Promise<{ text: string; values?: unknown[]; rows: number }[]> {
  const spy = vi.spyOn(pg.Client.prototype, "query");
  const sent = () => spy.mock.calls.map(([query]) => (query as { text?: string }).text ?? String(query));
  try {
    await work(sent);
    const results = spy.mock.settledResults.map((result) => result?.value as { rows?: unknown[] } | undefined);
    return sent().map((text, index) => ({
      text,
      values: valuesOf(spy.mock.calls[index]),
      rows: results[index]?.rows?.length ?? 0,
    }));
  } finally {
    spy.mockRestore();
  }
}

import pg from "pg";
import { vi } from "vitest";

/**
 * Returns the SQL statements that this process, and so a stack in it, sends during `work`, each with the number of rows
 * in its result. `work` gets a function that lists the statements so far.
 */
export async function queriesDuring(
  work: (sent: () => string[]) => Promise<unknown>,
): Promise<{ text: string; rows: number }[]> {
  const spy = vi.spyOn(pg.Client.prototype, "query");
  const sent = () => spy.mock.calls.map(([query]) => (query as { text?: string }).text ?? String(query));
  try {
    await work(sent);
    const results = spy.mock.settledResults.map((result) => result?.value as { rows?: unknown[] } | undefined);
    return sent().map((text, index) => ({ text, rows: results[index]?.rows?.length ?? 0 }));
  } finally {
    spy.mockRestore();
  }
}

import pg from "pg";
import { vi } from "vitest";

/** Returns the SQL statements that this process, and so a stack in it, sends during `work`, each with its result. */
export async function queriesDuring(work: () => Promise<unknown>): Promise<{ text: string; rows: number }[]> {
  const spy = vi.spyOn(pg.Client.prototype, "query");
  try {
    await work();
    return spy.mock.calls.map(([query], index) => ({
      text: (query as { text?: string }).text ?? String(query),
      rows: (spy.mock.settledResults[index]?.value as { rows?: unknown[] } | undefined)?.rows?.length ?? 0,
    }));
  } finally {
    spy.mockRestore();
  }
}

import { QueryClient } from "@tanstack/react-query";
import { hasReason } from "./post.js";

const retry = (failures: number, error: Error): boolean => failures < 2 && hasReason(error, "unavailable");

/** Cached responses never expire by time. The event feed invalidates them (see live-updates.ts). */
export const queryClient = new QueryClient({
  defaultOptions: {
    // A local server is reachable even when the browser reports that it is offline.
    queries: { staleTime: Infinity, networkMode: "always", retry, retryDelay: 500 },
    mutations: { networkMode: "always", retry, retryDelay: 500 },
  },
});

/** Refetches the queries on screen. Other cached queries are refetched when they are next shown. */
export async function refresh(): Promise<void> {
  // Invalidating does not restart a query's first fetch, which may have missed the change, so wait for it to end.
  const queries = queryClient
    .getQueryCache()
    .getAll()
    .filter(({ meta }) => !meta?.ignoresEvents);
  await Promise.all(
    queries.map(async (query) => {
      if (query.state.fetchStatus === "fetching") await query.promise?.catch(() => {});
      await queryClient.invalidateQueries({ predicate: (candidate) => candidate === query });
    }),
  );
}

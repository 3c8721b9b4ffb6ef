import { QueryClient } from "@tanstack/react-query";
import { isRefused } from "./post.js";

const retry = (failures: number, error: Error): boolean => failures < 2 && isRefused(error, "unavailable");

/** Answers never age by the clock: the event feed says when to ask again. */
export const queryClient = new QueryClient({
  defaultOptions: {
    // A local server answers also while the browser thinks that it is offline.
    queries: { staleTime: Infinity, networkMode: "always", retry, retryDelay: 500 },
    mutations: { networkMode: "always", retry, retryDelay: 500 },
  },
});

/** Asks again for what is on the screen. The rest is asked for when it is next shown. */
export async function refresh(): Promise<void> {
  // A first read that is under way cannot be invalidated, and may have missed the news. So it is waited for.
  const asked = queryClient.getQueryCache().getAll();
  await Promise.all(
    asked.map(async (query) => {
      if (query.state.fetchStatus === "fetching") await query.promise?.catch(() => {});
      await queryClient.invalidateQueries({ predicate: (candidate) => candidate === query });
    }),
  );
}

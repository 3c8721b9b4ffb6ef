import { useRead } from "./hooks.js";
import { useRepository } from "./repository.js";
import type { ApiResponse } from "./types.js";

export type IssueState = ApiResponse<"TrackerService/GetIssueStates">["states"][number];

/** The server's limit for one call. */
const MAX_IDS = 2_000;

/** Maps each id that an issue has to that issue's state. The map is empty until the response arrives. */
export function useIssueStates(ids: readonly string[]): ReadonlyMap<string, IssueState> {
  const request = { ref: useRepository().ref, ids: [...new Set(ids)].slice(0, MAX_IDS) };
  const { data } = useRead("TrackerService/GetIssueStates", request, { enabled: ids.length > 0 });
  return new Map(ids.length > 0 ? data?.states.map((state) => [state.id, state]) : []);
}

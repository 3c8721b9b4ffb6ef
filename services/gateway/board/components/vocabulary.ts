import { useRead } from "../api/hooks.js";

const TYPES = ["task", "bug", "feature", "epic", "chore", "decision", "spike", "story", "milestone"];
const STATUSES = ["open", "in_progress", "in_review", "blocked", "deferred"];

export const PRIORITIES = ["0", "1", "2", "3", "4"];

/** The types and statuses to offer: the usual ones, and those that the repository has added. */
export function useVocabulary(): { types: string[]; statuses: string[] } {
  const settings = useRead("TrackerService/GetSettings", { ref: "" }).data?.settings;
  return {
    types: [...TYPES, ...(settings?.types ?? [])],
    statuses: [...STATUSES, ...Object.keys(settings?.statuses ?? {})],
  };
}

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Deliverable } from "../../../../libs/domain/issues/vocabulary.js";
import { call } from "../api/call.js";
import { useRead } from "../api/hooks.js";
import { useRepository } from "../api/repository.js";
import type { ApiResponse } from "../api/types.js";
import { humanize } from "./badges.js";

const TYPES = ["task", "bug", "feature", "epic", "chore", "decision", "spike", "story", "milestone"];
export const DELIVERABLES: readonly Deliverable[] = ["change", "plan", "report"];
const STATUSES = ["open", "in_progress", "in_review", "blocked", "deferred"];

export const PRIORITIES = ["0", "1", "2", "3", "4"];

/** Returns the built-in issue types and statuses, plus those that the repository has added. */
export function useIssueOptions(): { types: string[]; statuses: string[] } {
  const settings = useRead("TrackerService/GetSettings", { ref: "" }).data?.settings;
  return {
    types: [...TYPES, ...(settings?.types ?? [])],
    statuses: [...STATUSES, ...Object.keys(settings?.statuses ?? {})],
  };
}

/**
 * Returns the labels, assignees, types and statuses that are in use. The server reads every issue for these, so they are
 * fetched only when `enabled`, and not again on each live update.
 */
export function useFilterValues(enabled = true): ApiResponse<"TrackerService/ListFilterValues"> | undefined {
  const { owner, name } = useRepository();
  return useQuery({
    queryKey: ["filter values", owner, name],
    queryFn: ({ signal }) => call("TrackerService/ListFilterValues", { owner, name }, signal),
    staleTime: "static",
    gcTime: 0,
    enabled,
  }).data;
}

interface Props {
  readonly values: readonly string[];
  /** The current value. It is listed even if `values` lacks it, since an import or a URL can hold any value. */
  readonly selected?: string | undefined;
  readonly prefix?: string;
}

export function Options({ values, selected, prefix = "" }: Props): ReactNode {
  return [...new Set(selected ? [...values, selected] : values)].map((value) => (
    <option key={value} value={value}>
      {(values.includes(value) ? prefix : "") + humanize(value)}
    </option>
  ));
}

import { z } from "zod";
import { unless } from "../../../libs/server/forge-api/forge-error.js";
import type { ForgeHttp } from "../../../libs/server/forge-api/forge-http.js";
import type { ThreadRef } from "../model/forge/thread.js";
import { time } from "./fields.js";
import type { Feed } from "./forge.js";

/** How far a list of updates has been read. */
export interface Progress {
  /** The time of the newest update seen so far. */
  readonly newest: number;
  /** The updates within `OVERLAP_MS` of the newest that have been returned already. */
  readonly seen: readonly string[];
}

/** A thread can appear in a list well after its update time, so each read goes back this far. */
const OVERLAP_MS = 5 * 60_000;

const listed = z.object({
  number: z.int32(),
  updated_at: time,
  comments: z.number(),
  pull_request: z.unknown().optional(),
});

export function sinceOf({ newest }: Progress): string {
  return new Date(newest - OVERLAP_MS).toISOString().replace(/\.\d+Z$/, "Z");
}

/** Returns the progress after reading these updates. */
export function advance(progress: Progress, updates: readonly { key: string; time: number }[]): Progress {
  const newest = updates.reduce((latest, { time }) => Math.max(latest, time), progress.newest);
  return { newest, seen: updates.filter(({ time }) => time >= newest - OVERLAP_MS).map(({ key }) => key) };
}

/** Takes the feed's place for an App or a fine-grained token, which cannot read it: lists each repository's updates. */
export async function readChanges(http: ForgeHttp, cursor: string, repositories: readonly string[]): Promise<Feed> {
  const stored: Record<string, Progress> = JSON.parse(cursor || "{}").repositories ?? {};
  const changed: ThreadRef[] = [];
  for (const repository of repositories) {
    const progress = stored[repository] ?? { newest: Date.now(), seen: [] };
    const query = { state: "all", sort: "updated", since: sinceOf(progress) };
    // The watcher reports a missing repository, and the others are still read.
    const threads = await http.list(`/repos/${repository}/issues`, listed, query).catch(unless("missing"));
    if (!threads) continue;
    // Times are in whole seconds, so only the count tells two quick comments apart.
    const updates = threads.map(({ number, updated_at: time, comments, pull_request }) => {
      return { key: `${number}@${time}/${comments}`, time, ref: { repository, number, isPr: Boolean(pull_request) } };
    });
    const seen = new Set(progress.seen);
    for (const { key, ref } of updates) if (!seen.has(key)) changed.push(ref);
    stored[repository] = advance(progress, updates);
  }
  return { entries: [], changed, cursor: JSON.stringify({ repositories: stored }), pauseMs: 0 };
}

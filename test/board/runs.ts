/** Plays a worker, so that the board has a run to show. */
import type { Json } from "../support/call.js";
import type { Call } from "./shop.js";

export interface PlayedRun {
  readonly id: string;
  readonly lease: string;
  say(entries: Json[], progress?: object): Promise<void>;
  save(files: object[]): Promise<void>;
  finish(outcome: string, more?: object): Promise<void>;
}

/** Starts a run on the issue whose title contains `q`. */
export async function startRun(call: Call, q: string): Promise<PlayedRun> {
  const start = { filter: { q }, takes: ["issue"], ttl: "1h", runner: "claude", steerable: true, host: "build-1" };
  const started = await call("FleetService/StartRun", start, { actor: "worker-1" });
  const lease = started.lease.id;
  let offset = 0;
  return {
    id: started.run.id,
    lease,
    async say(given, progress = {}) {
      const entries = given.map((entry) => ({ at: new Date().toISOString(), source: "agent", ...entry }));
      await call("RunsService/AppendTranscript", { lease, offset, entries, progress });
      for (const { text } of entries) offset += Math.max(1, Buffer.byteLength(text));
    },
    save: (files) => call("RunsService/SaveDiff", { lease, diff: { base_commit: "a".repeat(40), files } }),
    finish: (outcome, more) => call("FleetService/FinishRun", { lease, outcome, ...more }),
  };
}

/** A change to the lines 13 and 14 of a file. */
export function changedFile(path: string, added = '  return charge(card, "gift", 100);'): object {
  const patch = [
    `diff --git a/${path} b/${path}\n--- a/${path}\n+++ b/${path}\n@@ -12,3 +12,4 @@`,
    " export function pay(card: Card) {\n-  return charge(card);\n+  // The gift card pays first.",
    `+${added}\n }\n`,
  ].join("\n");
  return { path, status: "modified", additions: 2, deletions: 1, patch };
}

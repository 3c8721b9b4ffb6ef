import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build, type Plugin } from "esbuild";
import { PROJECT_ROOT } from "../support/cli.js";
import type { Violation } from "./history.js";

export interface Sabotage {
  readonly file: string;
  readonly find: string;
  readonly put: string;
  /** What the checker has to report. */
  readonly causes: Violation["kind"];
}

/** Ways to break the product, one line each. */
export const SABOTAGES: Readonly<Record<string, Sabotage>> = {
  "lazy-commit": {
    file: "libs/server/sql/database.ts",
    find: "set jit = off;",
    put: "set jit = off; set synchronous_commit = off;",
    causes: "lost write",
  },
  "forget-retries": {
    file: "libs/server/event-store/event-store.ts",
    find: "fingerprint: call.fingerprint(),",
    put: "fingerprint: call.fingerprint(), ...{ key: call.id },",
    causes: "applied twice",
  },
  "second-lease": {
    file: "services/tracker-projection/model/claims/decide.ts",
    find: "if (issue.lease) throw issueClaimed(",
    put: 'if (issue.lease) issue = { ...issue, lease: null, category: "open", ready: true }; else if (false) throw issueClaimed(',
    causes: "two holders",
  },
  "ignore-stalls": {
    file: "services/tracker-projection/features/stalls/extend-leases.ts",
    find: "return end > now ? end - expiry : 0;",
    put: "return 0;",
    causes: "lease lost",
  },
  "claim-blocked": {
    file: "services/tracker-projection/model/claims/decide.ts",
    find: "if (!issue.ready) {",
    put: "if (!issue.ready && !issue.blocked) {",
    causes: "not ready",
  },
  "skip-far-cycles": {
    file: "services/tracker-projection/features/edges/add-edge.ts",
    find: "else await refuseCycle(await lockGraph(session), call, edge);",
    put: "else await lockGraph(session);",
    causes: "cycle",
  },
  "read-behind": {
    file: "services/tracker-projection/features/reading/handlers.ts",
    find: "getIssue: ({ ref, id }, call) => readAt(store, call, ref,",
    put: "getIssue: ({ id }, call) => readAt(store, call, new Date(Date.now() - 500).toISOString(),",
    causes: "stale read",
  },
  "land-unchecked": {
    file: "services/worker/tasks/implement/checks.ts",
    find: "const result = await this.commands.check(checked, isBase ? undefined : checked.message, signal);",
    put: "const result = { failure: undefined, generated: [] };",
    causes: "bad landing",
  },
  "trust-jetstream": {
    file: "libs/server/event-store/relay.ts",
    find: "progress.published = hasGap ? 0 : found;",
    put: "progress.published ??= found; continue;",
    causes: "undelivered",
  },
  "publish-backwards": {
    file: "libs/server/event-store/published-events.ts",
    find: "sent = events.map(",
    put: "sent = events.toReversed().map(",
    causes: "out of order",
  },
  "clock-in-view": {
    file: "libs/server/event-store/open-stream.ts",
    find: "this.#view.apply(event)",
    put: "this.#view.apply({ ...event, time: new Date() })",
    causes: "view differs",
  },
  "forget-far-ends": {
    file: "services/tracker-projection/store/tracker-view.ts",
    find: "this.#stale.size > 0",
    put: "false",
    causes: "stale far end",
  },
  "forget-readings": {
    file: "services/sources/model/decide-sync.ts",
    find: "!hasNewStatus && digestOf(item) === stored.digest",
    put: "false",
    causes: "applied twice",
  },
  "drop-webhooks": {
    file: "services/gateway/http/webhook-route.ts",
    find: "await triage.deliverWebhook(delivery, { context })",
    put: "await triage.deliverWebhook(delivery, { context }).catch(() => ({}))",
    causes: "lost write",
  },
};

/** The text of the sabotaged file. */
export function patch({ file, find, put }: Sabotage, text = readFileSync(join(PROJECT_ROOT, file), "utf8")): string {
  const pieces = text.split(find);
  if (pieces.length !== 2) throw new Error(`${file} holds "${find}" ${pieces.length - 1} times: update the sabotage.`);
  return pieces.join(put);
}

/** Builds a `muster` with these sabotages, and gives its path. The sources and dist/ stay as they are. */
export async function buildSabotaged(names: readonly string[]): Promise<string> {
  const plugin: Plugin = {
    name: "sabotage",
    setup: ({ onLoad }) =>
      onLoad({ filter: /\.ts$/ }, ({ path }) => {
        const sabotages = names.map((name) => SABOTAGES[name]).filter(({ file }) => path === join(PROJECT_ROOT, file));
        if (sabotages.length === 0) return undefined;
        return {
          contents: sabotages.reduce((text, one) => patch(one, text), readFileSync(path, "utf8")),
          loader: "ts",
        };
      }),
  };
  const outdir = join(PROJECT_ROOT, "node_modules/.cache/sabotage", names.join("+"));
  await build({
    entryPoints: { muster: join(PROJECT_ROOT, "deploy/local/main.ts") },
    outdir,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    packages: "external",
    plugins: [plugin],
    logLevel: "error",
  });
  return join(outdir, "muster.mjs");
}

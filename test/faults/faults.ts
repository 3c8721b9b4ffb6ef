import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Command, InvalidArgumentError, Option } from "commander";
import { Teardown } from "../../deploy/local/teardown.js";
import { builtCli } from "../support/cli.js";
import { startServers } from "../support/servers.js";
import { check } from "./checker/check.js";
import { isInNewNetwork, runInNewNetwork } from "./network.js";
import { report } from "./report.js";
import { runFaults } from "./run.js";
import { buildSabotaged, SABOTAGES } from "./sabotage.js";
import { FAULT_KINDS } from "./schedule.js";

function count(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("Give a whole number, 1 or more.");
  return Number(text);
}

const { seed, faults, only, clients, pace, minutes, sabotage, oneHost, workers } = new Command("npm run faults --")
  .description("Breaks a deployment under load, and checks that nothing was lost.")
  .option("--seed <number>", "decides the faults and the clients' choices", count, 1)
  .option("--faults <count>", "how many faults to inject", count, 200)
  .addOption(new Option("--only <kind>", "inject one kind of fault").choices(FAULT_KINDS))
  .option("--clients <count>", "how many clients write at once", count, 32)
  .option("--pace <ms>", "a client's mean pause before a call", count, 1000)
  .option("--minutes <count>", "no fault starts after this long", count, 60)
  .option("--one-host", "use no network namespaces, and inject no partitions")
  .option("--no-workers", "start no workers")
  .addOption(new Option("--sabotage <names...>", "break the product on purpose").choices(Object.keys(SABOTAGES)))
  .parse()
  .opts();

const possible = FAULT_KINDS.filter(
  (kind) => !(kind === "partition" && oneHost) && !(kind === "kill worker" && !workers),
);
if (only && !possible.includes(only)) {
  console.error(`"${only}" has nothing to act on: leave out --one-host and --no-workers.`);
  process.exit(2);
}
if (!oneHost && !isInNewNetwork()) {
  // This fetches PostgreSQL and NATS if they are missing, which cannot be done from inside.
  await (await startServers()).stop();
  process.exit(runInNewNetwork([fileURLToPath(import.meta.url), ...process.argv.slice(2)]));
}

const teardown = new Teardown();
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => teardown.run().finally(() => process.exit(130)));

const program = sabotage ? await buildSabotaged(sabotage) : await builtCli();
const folder = mkdtempSync(join(tmpdir(), "muster-faults-"));
console.log(`Seed ${seed}. The services' logs are in ${folder}, which stays if the run fails.`);

const start = Date.now();
const limitMs = minutes * 60_000;
const parts = { kinds: only ? [only] : possible, hasHosts: !oneHost, hasWorkers: workers };
const options = { program, folder, seed, faults, clients, paceMs: pace, limitMs, say: console.log };
const run = await runFaults({ ...options, ...parts }, teardown);
const violations = check(run.history);
console.log(`\n${report(run, violations)}\nTook          ${Math.round((Date.now() - start) / 1000)} s\n`);

const [passed, verdict] = judge();
console.log(verdict);
// No sabotage explains a crash, so its log is kept.
if (passed && run.history.crashes.length === 0) rmSync(folder, { recursive: true });
else writeFileSync(join(folder, "history.json"), JSON.stringify({ violations, ...run }, spellMaps));
process.exitCode = passed ? 0 : 1;

function judge(): [passed: boolean, verdict: string] {
  if (sabotage) {
    const isCaught = (name: string) => violations.some(({ kind }) => kind === SABOTAGES[name].causes);
    const describe = (name: string) =>
      `The checker ${isCaught(name) ? "caught" : "missed"} ${name}, which causes "${SABOTAGES[name].causes}".`;
    return [sabotage.every(isCaught), sabotage.map(describe).join("\n")];
  }
  if (violations.length > 0) return [false, `Failed: see ${join(folder, "history.json")}.`];
  if (run.injected.length < faults) return [false, `Only ${run.injected.length} faults fitted in: raise --minutes.`];
  return [true, "Passed."];
}

function spellMaps(_key: string, value: unknown): unknown {
  return value instanceof Map ? Object.fromEntries(value) : value;
}

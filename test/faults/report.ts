import type { Violation } from "./history.js";
import type { Run } from "./run.js";

const EXAMPLES = 3;

/** A run's figures, and the first few violations of each kind. */
export function report({ injected, history }: Run, violations: readonly Violation[]): string {
  const { operations, log, readings, views, issues, heartbeats = [], fleet } = history;
  const acknowledged = operations.filter(({ answer }) => answer);
  const rows = Object.values(views.live);
  const kinds = violations.map(({ kind }) => kind);
  return [
    `Faults        ${tally(injected.map(({ kind }) => kind))}`,
    `Acknowledged  ${tally(acknowledged.map(({ method }) => method.replace(/.*\//, "")))}`,
    `Refused       ${tally(operations.flatMap(({ refusal }) => refusal?.reason ?? []))}`,
    `Retried       ${operations.filter(({ attempts }) => attempts > 1).length} of ${operations.length} calls`,
    `Log           ${log.length} events, ${issues.size} issues, ${log.filter(({ type }) => type === "LeaseExpired").length} leases ran out`,
    `Kept          ${new Set(heartbeats.map(({ lease }) => lease)).size} leases, with ${heartbeats.length} heartbeats`,
    `Landed        ${fleet?.commits.length ?? 0} commits`,
    `Delivered     ${readings.flat().length} messages in ${readings.length} readings from the start`,
    `Compared      ${rows.flat().length} rows of ${rows.length} views`,
    `Violations    ${tally(kinds)}`,
    ...[...new Set(kinds)].flatMap((kind) =>
      violations
        .filter((violation) => violation.kind === kind)
        .slice(0, EXAMPLES)
        .map(({ detail }) => `  ${kind}: ${detail}`),
    ),
  ].join("\n");
}

function tally(names: readonly string[]): string {
  const counts = [...new Set(names)].sort().map((name) => `${name} ${names.filter((other) => other === name).length}`);
  return names.length === 0 ? "0" : `${names.length} (${counts.join(", ")})`;
}

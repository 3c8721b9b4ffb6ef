import type { GateOutcome } from "../../../checkout/review/outcome.js";
import { selectGates } from "../../../checkout/review/policy.js";
import { readScope, type Selection } from "../../../checkout/review/target.js";
import { quote, Refusal } from "../../../contracts/refusal.js";
import { bind } from "../../../domain/verdicts/digest.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { UsageError } from "../../framework/usage-error.js";
import { openTarget } from "./open-review.js";
import { gateLines } from "./results.js";

type OverrideOptions = Readonly<{ reason?: string; digest?: string }>;

export async function waive(invocation: Invocation<OverrideOptions & Selection>): Promise<Report> {
  const { args, client, options, repository } = invocation;
  const [gate = "", ...numbers] = args;
  const odd = numbers.find((number) => !/^\d{1,9}$/.test(number));
  if (odd !== undefined)
    throw new UsageError(`${quote(odd)} is not a finding: give its number, as \`muster review\` shows it.`);
  const answer = await client.call("ReviewGateService/WaiveFindings", {
    ...(await repository()),
    gate,
    digest: options.digest ?? (await digestInCheckout(invocation, gate)),
    findings: numbers.map(Number),
    reason: options.reason,
  });
  return report(answer, ({ result }, style) => result && gateLines(result as GateOutcome, style));
}

export async function retry({ client, options, repository }: Invocation<OverrideOptions>): Promise<Report> {
  const request = { ...(await repository()), digest: options.digest, reason: options.reason };
  return report(
    await client.call("ReviewGateService/GrantRounds", request),
    ({ change, gate }, style) => `${style.id(change)} can be reviewed by the gate ${gate} again.`,
  );
}

async function digestInCheckout(invocation: Invocation<Selection>, name: string): Promise<string> {
  const target = await openTarget(invocation, invocation.options);
  const [gate] = selectGates(target.policy, [name]);
  const files = gate ? (await readScope(target, gate)).files : [];
  if (gate && files.length > 0) return bind(gate.definition, files).digest;
  const message = `The gate ${name} has nothing in scope here: stage the change, or pass --range or --digest.`;
  throw new Refusal("not_found", message);
}

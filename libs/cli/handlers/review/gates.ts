import { Refusal } from "../../../contracts/refusal.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { sanitize } from "../../terminal/sanitize.js";
import { table } from "../../terminal/table.js";
import { openReview, openTarget } from "./open-review.js";

export const NO_GATES =
  "There are no gates. They are read from the base of a change, so commit them to muster.yaml first.";

export async function listGates(invocation: Invocation): Promise<Report> {
  const { policy } = await openTarget(invocation, {});
  const gates = policy.gates.map(({ definition: { name, advisory, independent, paths, docs, rules }, runnerName }) => ({
    gate: name,
    advisory,
    independent,
    paths,
    docs: docs.map(({ path }) => path),
    rules,
    runner: runnerName,
  }));
  return report({ gates }, (shown, style) => {
    const rows = shown.gates.map(({ gate, advisory, independent, paths, docs, rules, runner }) => [
      style.id(gate),
      `${advisory ? "advisory" : "blocking"}${independent ? ", independent" : ""}`,
      runner,
      paths.join(" ") || "all files",
      String(rules.length),
      docs.join(" "),
    ]);
    return rows.length === 0
      ? NO_GATES
      : table(rows, style, { headings: ["GATE", "KIND", "RUNNER", "PATHS", "RULES", "DOCS"] });
  });
}

export async function printPrompt(invocation: Invocation): Promise<Report> {
  const { client, repository, gates } = await openReview(invocation, await openTarget(invocation, {}), invocation.args);
  const answer = await client.call("ReviewGateService/RenderPrompt", { ...repository, gate: gates[0]?.definition });
  // In a pipe, print exactly the bytes that the model gets.
  return { value: answer, text: () => (invocation.terminal.isInteractive ? sanitize(answer.prompt) : answer.prompt) };
}

export async function printKey({ client, repository, options }: Invocation<{ next: boolean }>): Promise<Report> {
  const keys = await client.call("ReviewGateService/GetPublicKey", await repository());
  if (options.next && !keys.next_key) {
    throw new Refusal("not_found", "The server has no next key: an administrator makes one with `muster gate rotate`.");
  }
  return report(keys, ({ key, next_key }) => (options.next ? next_key : key));
}

export async function rotateKey({ args: [key], client, repository }: Invocation): Promise<Report> {
  if (key !== undefined) {
    await client.call("ReviewGateService/RotateKey", { key });
    return report({ key }, () => "The server now signs with this key, in every repository.");
  }
  const address = await repository();
  await client.call("ReviewGateService/PrepareKey", {});
  return report(await client.call("ReviewGateService/GetPublicKey", address), ({ next_key }) => [
    next_key,
    "Add this line to keys in muster.yaml, and in other repositories the one that `muster gate key --next` prints.",
    `Once those changes have landed, run: muster gate rotate ${next_key}`,
  ]);
}

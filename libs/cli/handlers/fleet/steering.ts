import type { RepositoryName } from "../../../client/repository.js";
import type { Job } from "../../../contracts/index.js";
import { dollars } from "../../../domain/runs/cost.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { textOrStdin } from "../../io/read-input.js";
import { readDollars } from "../../options/dollars.js";
import type { Style } from "../../terminal/style.js";
import { cardTable } from "../../views/cards.js";
import { count } from "../../views/text.js";

export async function steer(invocation: Invocation): Promise<Report> {
  const steered = await invocation.client.call("FleetService/SteerRun", await withText(invocation));
  return report(
    steered,
    ({ job }, style) => `Steered ${nameOf(job, style)}. Its agent gets this before anything lands.`,
  );
}

export async function stop(invocation: Invocation<{ reason?: string }>): Promise<Report> {
  const { client, options } = invocation;
  const stopped = await client.call("FleetService/StopJob", { ...(await named(invocation)), reason: options.reason });
  return report(stopped, ({ job, changed, pushing_commit }, style) => [
    changed
      ? `Stopped ${nameOf(job, style)}. Its work is kept, and \`muster retry\` sends it back to the workers.`
      : `${nameOf(job, style)} is stopped already.`,
    pushing_commit && `Its worker had begun to push ${pushing_commit}, which may have landed.`,
  ]);
}

export async function answer(invocation: Invocation): Promise<Report> {
  const answered = await invocation.client.call("FleetService/AnswerQuestion", await withText(invocation));
  return report(answered, ({ job }, style) => `Answered ${nameOf(job, style)}. Its agent will continue.`);
}

export async function approve(invocation: Invocation<{ digest?: string }>): Promise<Report> {
  const { client, options } = invocation;
  const approved = await client.call("FleetService/ApproveChange", {
    ...(await named(invocation)),
    digest: options.digest,
  });
  return report(approved, ({ job, created }, style) =>
    created.length === 0
      ? `Approved ${nameOf(job, style)}. A worker will land it.`
      : [
          `Approved ${nameOf(job, style)}, and created ${count(created.length, "issue")}.`,
          "",
          cardTable(created, style),
        ],
  );
}

export async function rework(invocation: Invocation): Promise<Report> {
  const sent = await invocation.client.call("FleetService/ReworkChange", await withText(invocation));
  return report(sent, ({ job }, style) => `Sent ${nameOf(job, style)} back to its agent.`);
}

export async function retry(invocation: Invocation<{ grant?: string }>): Promise<Report> {
  const grant_usd = readDollars("--grant", invocation.options.grant);
  const retried = await invocation.client.call("FleetService/RetryJob", { ...(await named(invocation)), grant_usd });
  return report(retried, ({ job, changed }, style) => {
    const id = nameOf(job, style);
    if (grant_usd)
      return `${id} may now cost ${dollars(job?.cost_limit_usd ?? 0)} in all${job?.state === "stuck" ? "" : ", and goes on"}.`;
    return changed ? `Sent ${id} back to the workers.` : `${id} is neither stuck nor backing off.`;
  });
}

async function named({ args: [id = ""], repository }: Invocation): Promise<RepositoryName & { id: string }> {
  return { ...(await repository()), id };
}

async function withText(invocation: Invocation): Promise<RepositoryName & { id: string; text: string }> {
  return { ...(await named(invocation)), text: (await textOrStdin(invocation.args[1])) ?? "" };
}

function nameOf(job: Pick<Job, "id" | "issue_id"> | null, style: Style): string {
  return style.id(job?.issue_id || (job?.id ?? ""));
}

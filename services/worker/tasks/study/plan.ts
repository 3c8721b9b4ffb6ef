import type { JsonInput } from "../../../../libs/client/json-methods.js";
import { writePlan } from "../../../../libs/client/plan-file.js";
import type { LikelyDuplicate, PlannedIssue } from "../../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import { block, paragraphs } from "../../model/block.js";
import { readProposal } from "../../model/proposal.js";
import type { RunResult } from "../../model/run-result.js";
import type { ActiveRun } from "../../runs/active-run.js";
import type { Study } from "./study.js";

/** An issue with the same title scores about 0.6, and one that only shares its topic about half of that. */
const MIN_DUPLICATE_SCORE = 0.45;

/** Checks what a planner proposes. Nothing is stored until the run ends with a plan that has no fault. */
export function openPlan(run: ActiveRun): Study {
  const named = { ...run.context.repository, id: run.work.job.issue_id };
  const label = run.context.settings.filter?.label;
  /** The likely duplicates that the agent has been told of. If it keeps one, a person decides. */
  const told = new Set<string>();
  return {
    kind: "plan",

    async prepare() {
      const { plan, state, edited_by } = await run.client.call("FleetService/GetPlan", named);
      const routed = new Set(run.context.settings.routes.flatMap(({ filter }) => filter.label || []));
      for (const { id } of plan?.duplicates ?? []) told.add(id);
      return paragraphs(
        label && paragraphs("This team's worker takes only issues with this label:", block("issue", label)),
        routed.size > 0 &&
          paragraphs(
            "These labels choose an issue's agent, so use them where they fit:",
            block("issue", [...routed].join("\n")),
          ),
        state === "withdrawn" &&
          paragraphs(
            `This plan was proposed before, and not approved. None of its issues exists.${edited_by && " A person has edited it: keep their edits, unless you are told otherwise."}`,
            block("plan", writePlan(plan?.issues ?? [])),
          ),
      );
    },

    async accept(message): Promise<RunResult | string[]> {
      const proposal = readProposal(message);
      if ("fault" in proposal) return [proposal.fault];
      const issues = proposal.issues.map(({ key, labels = [], ...issue }, index) => ({
        ...issue,
        key: key?.trim() || `#${index + 1}`,
        // Without the worker's label, nobody would take the issue.
        labels: label && !labels.includes(label) ? [...labels, label] : labels,
      }));
      const { faults } = await run.client.call("FleetService/CheckPlan", { ...named, issues });
      if (faults.length > 0) return faults;
      const duplicates = await findDuplicates(run, issues);
      const fresh = duplicates.filter(({ id }) => !told.has(id));
      for (const { id } of fresh) told.add(id);
      if (fresh.length > 0) return fresh.map(describeDuplicate);
      return { outcome: "planned", summary: proposal.summary || "It proposes a plan.", plan: { issues, duplicates } };
    },
  };
}

async function findDuplicates(run: ActiveRun, issues: readonly JsonInput<PlannedIssue>[]): Promise<LikelyDuplicate[]> {
  const duplicates: LikelyDuplicate[] = [];
  // The call is not retried, so that a plan can still be proposed while the capture service is down.
  const client = run.trace.traced(run.context.client);
  try {
    for (const { key = "", fields, depends_on = [] } of issues) {
      const request = { ...run.context.repository, text: fields?.title, limit: 3 };
      const { similar } = await client.call("CaptureService/FindSimilar", request, { signal: run.signal });
      const known = [run.work.job.issue_id, ...depends_on];
      const twin = similar.find(({ id, score }) => score >= MIN_DUPLICATE_SCORE && !known.includes(id));
      if (twin) duplicates.push({ key, id: twin.id, title: twin.title, status: twin.status });
    }
  } catch (error) {
    if (run.signal.aborted || !(error instanceof Refusal)) throw error;
    run.print(`The plan could not be checked for duplicates. ${error.message}`);
  }
  return duplicates;
}

function describeDuplicate({ key, id, title, status }: LikelyDuplicate): string {
  return `Issue ${quote(key)} of the plan is likely a duplicate of ${id} (${status}), ${quote(title)}. If it is, remove it, and let the others depend on ${id}. If it is not, keep it.`;
}

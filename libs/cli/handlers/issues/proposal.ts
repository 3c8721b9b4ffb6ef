import type { JsonResponse } from "../../../client/json-methods.js";
import { parsePlan, writePlan } from "../../../client/plan-file.js";
import { shellWord } from "../../../common/text/shell-quote.js";
import { Refusal } from "../../../contracts/refusal.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Lines, type Report, report } from "../../framework/report.js";
import { UsageError } from "../../framework/usage-error.js";
import { editInEditor } from "../../io/edit-in-editor.js";
import { inputName, readInput, textOf } from "../../io/read-input.js";
import type { Style } from "../../terminal/style.js";
import { count, indented, section } from "../../views/text.js";
import { dotGraph, mermaidGraph } from "../reading/graph-languages.js";
import { textGraph } from "../reading/graph-text.js";

type Proposal = JsonResponse<"FleetService/GetPlan">;
type ProposalOptions = Readonly<{ format?: string; edit: boolean; file?: string }>;

/** A file remembers which version of the plan it came from, so that saving it cannot undo somebody else's edit. */
const DIGEST_LINE = /^# digest: (\w+)$/m;

const STATES: Readonly<Record<string, string>> = {
  waiting: "waits for approval",
  approved: "is approved",
  withdrawn: "no longer waits for approval",
};

export async function proposal(invocation: Invocation<ProposalOptions>): Promise<Report> {
  const { args, client, options, repository } = invocation;
  const { format, edit, file } = options;
  if (edit && file !== undefined) throw new UsageError("--edit and --file both replace the plan: give only one.");
  const named = { ...(await repository()), id: args[0] };
  const save = async (name: string, bytes: Uint8Array, known?: string): Promise<Proposal> => {
    const issues = parsePlan(inputName(name), bytes);
    const digest = DIGEST_LINE.exec(textOf(name, bytes))?.[1] ?? known;
    await client.call("FleetService/EditPlan", { ...named, issues, digest });
    return client.call("FleetService/GetPlan", named);
  };

  let answer = await client.call("FleetService/GetPlan", named);
  const [id, { digest, state }] = [shellWord(answer.issue_id), answer];
  if (!answer.plan) {
    const advice = `\`muster update ${id} --deliver plan\` asks for one, and \`muster why ${id}\` says how far that is`;
    throw new Refusal("not_found", `No plan has been proposed for ${answer.issue_id}: ${advice}.`);
  }
  if (file !== undefined) answer = await save(file, await readInput(file));
  if (edit) {
    if (state !== "waiting")
      throw new Refusal("wrong_job_state", `The plan for ${id} ${STATES[state]}, so it cannot be edited.`);
    const retry = (path: string): string => `muster proposal ${id} --file ${shellWord(path)}`;
    const draft = { name: "plan.yaml", text: planFile(answer), retry };
    answer = await editInEditor(draft, invocation.env, (bytes) => save(draft.name, bytes, digest));
  }
  return report(answer, (shown, style) => {
    if (format === "mermaid") return mermaidGraph(shown);
    if (format === "dot") return dotGraph(shown);
    // A file has to keep the texts exactly, while a terminal needs the sanitized copy.
    return format === "yaml" ? planFile(process.stdout.isTTY ? shown : answer).trimEnd() : describe(shown, style);
  });
}

function planFile({ plan, digest }: Proposal): string {
  return `# digest: ${digest}\n${writePlan(plan?.issues ?? [])}`;
}

function describe(shown: Proposal, style: Style): Lines {
  const { issue_id, plan, state, digest, run_id, summary, edited_by, created_ids } = shown;
  const { issues = [], duplicates = [] } = plan ?? {};
  const id = shellWord(issue_id);
  const list = issues.map(({ key, fields, labels, parent, depends_on }, index) => {
    const { title, issue_type, description = "", acceptance_criteria = "", ...others } = fields ?? {};
    const facts = Object.entries({ type: issue_type, ...others, labels, parent, after: depends_on })
      .map(([name, value]) => [name, name === "metadata" ? value && JSON.stringify(value) : [value].flat().join(", ")])
      .flatMap(([name, value]) => (value ? `${name}: ${String(value).replace(/\s+/g, " ")}` : []));
    const criteria = acceptance_criteria.split("\n").filter((line) => line.trim() !== "");
    return [
      "",
      `${style.id(key)}  ${style.bold(title ?? "")}${created_ids[index] ? ` (now ${created_ids[index]})` : ""}`,
      facts.length > 0 && `  ${style.dim(facts.join("; "))}`,
      indented(description, style),
      criteria.map((line) => `  - ${line.replace(/^\s*[-*]\s+/, "")}`),
      duplicates
        .filter((twin) => twin.key === key)
        .map((twin) => `  ${style.yellow("Likely a duplicate")} of ${twin.id} (${twin.status}): ${twin.title}`),
    ];
  });
  const authors = `the run ${run_id} proposed it${edited_by && `, and ${edited_by} edited it`}`;
  return [
    `The plan for ${style.id(issue_id)} ${STATES[state]}. It has ${count(issues.length, "issue")}: ${authors}.`,
    section("Its agent says", indented(summary, style), style),
    list,
    shown.edges.length > 0 && section("Graph", [textGraph(shown, style)], style),
    state === "waiting" && [
      "",
      `muster approve ${id} --digest ${digest}  ${style.dim("creates the issues")}`,
      `muster proposal ${id} --edit  ${style.dim("changes them")}`,
      `muster rework ${id} TEXT  ${style.dim("sends the plan back")}`,
    ],
  ];
}

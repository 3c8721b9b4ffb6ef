import type { Json, JsonResponse } from "../../../client/json-methods.js";
import type { Source } from "../../../contracts/index.js";
import { quote, Refusal } from "../../../contracts/refusal.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Lines, type Report, report } from "../../framework/report.js";
import type { Style } from "../../terminal/style.js";
import { table } from "../../terminal/table.js";
import { count, indented, localTime } from "../../views/text.js";

type Listed = Json<Source>;

const NO_SOURCES = "No sources. Add one under `sources` in the operator's configuration, and restart Muster.";

export async function listSources(invocation: Invocation): Promise<Report> {
  return report({ sources: await visibleSources(invocation) }, ({ sources }, style) => {
    const rows = sources.map((source) => [
      style.id(source.name),
      source.kind,
      source.repository,
      String(source.tasks),
      String(source.projects),
      localTime(source.last_success_at, { seconds: true }) || "never",
      stateOf(source, style),
    ]);
    const headings = ["NAME", "KIND", "REPOSITORY", "TASKS", "PROJECTS", "LAST SUCCESS", "STATE"];
    const failing = sources.filter(({ error, faults, warnings }) => error || faults.length + warnings.length > 0);
    return [
      sources.length === 0 ? NO_SOURCES : table(rows, style, { headings, whole: true }),
      failing.map((source) => ["", style.bold(source.name), problemsOf(source, style)]),
    ];
  });
}

export async function syncSources(invocation: Invocation<{ incremental: boolean }>): Promise<Report> {
  const { args, client, options } = invocation;
  const chosen = args[0]
    ? [await findSource(invocation, true)]
    : (await visibleSources(invocation)).filter(({ configured }) => configured);
  const results: JsonResponse<"SourceService/SyncSource">[] = [];
  for (const source of chosen) {
    try {
      results.push(await client.call("SourceService/SyncSource", { ...addressOf(source), ...options }));
    } catch (error) {
      // A repository that is missing, or that the caller cannot write to, must not stop the other sources.
      if (args[0] || !(error instanceof Refusal) || error.reason === "unavailable") throw error;
      results.push({ source: { ...source, error: source.error || error.message }, created: 0, updated: 0, deleted: 0 });
    }
  }
  const shown = report({ results }, (value, style) => [
    results.length === 0 && NO_SOURCES,
    value.results.map(({ source, created, updated, deleted }) => {
      const changes =
        created + updated + deleted > 0 ? `${created} new, ${updated} changed, ${deleted} deleted` : "no changes";
      return (
        source && [
          `${style.id(source.name)}: ${source.error ? `${style.red("failed")}, ` : ""}${changes}`,
          problemsOf(source, style),
        ]
      );
    }),
  ]);
  return { ...shown, exitCode: results.some(({ source }) => source?.error) ? 1 : 0 };
}

export async function forgetSource(invocation: Invocation): Promise<Report> {
  const source = await findSource(invocation, false);
  const answer = await invocation.client.call("SourceService/ForgetSource", addressOf(source));
  return report(
    answer,
    ({ deleted }, style) => `Forgot ${style.id(source.name)}, and deleted ${count(deleted, "item")}.`,
  );
}

/** Sources belong to the server and not to a checkout, so only an explicit `--repo` filters them. */
async function visibleSources({ client, repoFlag, repository }: Invocation): Promise<Listed[]> {
  return (await client.call("SourceService/ListSources", repoFlag ? await repository() : {})).sources;
}

/** A source that has moved to another repository is listed twice, and `configured` says which is meant. */
async function findSource(invocation: Invocation, configured: boolean): Promise<Listed> {
  const [name = ""] = invocation.args;
  const named = (await visibleSources(invocation)).filter((source) => source.name === name);
  const source = named.find((one) => one.configured === configured) ?? named[0];
  if (source) return source;
  throw new Refusal("source_not_found", `There is no source ${quote(name)}: see "muster source list".`, {
    source: name,
  });
}

function addressOf({ name: source, repository }: Listed): { owner?: string; name?: string; source: string } {
  const [owner, name] = repository.split("/");
  return { owner, name, source };
}

function stateOf({ configured, error, faults, warnings, pending_writes, write_back }: Listed, style: Style): string {
  if (!configured) return style.yellow("not configured");
  const health = error
    ? style.red("failing")
    : faults.length + warnings.length > 0
      ? style.yellow(count(faults.length + warnings.length, "problem"))
      : style.green("ok");
  return [health, write_back && "writes back", pending_writes > 0 && `${count(pending_writes, "write")} waiting`]
    .filter(Boolean)
    .join(", ");
}

function problemsOf({ error, faults, warnings }: Listed, style: Style): Lines {
  return [error, ...faults, ...warnings].map((problem) => indented(problem, style));
}

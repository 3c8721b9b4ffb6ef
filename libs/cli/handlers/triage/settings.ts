import type { JsonResponse } from "../../../client/json-methods.js";
import { pages } from "../../../client/pages.js";
import type { TriageRule, TriageSettings } from "../../../contracts/index.js";
import { quote, Refusal } from "../../../contracts/refusal.js";
import { DEFAULT_BUDGET, GUARD_NAMES, GUARDS } from "../../../domain/triage/guards.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Lines, type Report, report } from "../../framework/report.js";
import { UsageError } from "../../framework/usage-error.js";
import type { Style } from "../../terminal/style.js";
import { table } from "../../terminal/table.js";
import { count, listSection, section } from "../../views/text.js";
import { verdictText } from "./notifications.js";

type DryRun = Readonly<{ dryRun: boolean }>;
type Lists<Name extends string> = Readonly<Record<Name, string[]>>;
type RuleOptions = DryRun &
  Lists<"reason" | "actor" | "label"> &
  Partial<Readonly<Record<"verdict" | "role" | "kind" | "title" | "before", string>>>;
type GuardOptions = DryRun & Lists<"on" | "off" | "trust" | "distrust"> & Readonly<{ budget?: number }>;
type Preview = Omit<JsonResponse<"TriageService/PreviewTriageSettings">, "next_page_token">;

/** How many past notifications a dry run examines. */
const MAX_PREVIEWED = 5_000;

export async function show({ client, repository }: Invocation): Promise<Report> {
  return report(await client.call("TriageService/GetTriageSettings", await repository()), describe);
}

export function addRule(invocation: Invocation<RuleOptions>): Promise<Report> {
  const [name = ""] = invocation.args;
  const { reason: reasons, actor: actors, label: labels, before, ...options } = invocation.options;
  const { verdict = "", role = "", kind = "", title = "" } = options;
  const rule = { name, reasons, actors, labels, kind, title, verdict, role };
  return change(invocation, ({ rules }) => {
    const others = rules.filter((other) => other.name !== name);
    const place = before === undefined ? rules.findIndex((other) => other.name === name) : indexOfRule(others, before);
    return { rules: others.toSpliced(place === -1 ? others.length : place, 0, rule) };
  });
}

export function removeRule(invocation: Invocation<DryRun>): Promise<Report> {
  return change(invocation, ({ rules }) => ({
    rules: rules.toSpliced(indexOfRule(rules, invocation.args[0] ?? ""), 1),
  }));
}

export function guards(invocation: Invocation<GuardOptions>): Promise<Report> {
  const { on, off, trust, distrust, budget } = invocation.options;
  const unknown = [...on, ...off].find((name) => !Object.hasOwn(GUARDS, name));
  if (unknown !== undefined) {
    throw new UsageError(`There is no guard ${quote(unknown)}: choose from ${GUARD_NAMES.join(", ")}.`);
  }
  if (budget !== undefined && budget < 1) throw new UsageError("Give a budget of 1 or more, or --off budget for none.");
  if ([on, off, trust, distrust].flat().length === 0 && budget === undefined) return show(invocation);
  const without = (names: string[], removed: string[]): string[] =>
    names.filter((name) => !removed.some((other) => other.toLowerCase() === name.toLowerCase()));
  return change(invocation, (settings) => ({
    disabled_guards: without([...settings.disabled_guards, ...off], on),
    trusted_actors: without([...settings.trusted_actors, ...trust], distrust),
    budget: budget ?? settings.budget,
  }));
}

async function change(
  { client, options, repository }: Invocation<DryRun>,
  edit: (settings: TriageSettings) => Partial<TriageSettings>,
): Promise<Report> {
  const name = await repository();
  const present = (await client.call("TriageService/GetTriageSettings", name)).settings as TriageSettings;
  const request = { ...name, settings: { ...present, ...edit(present) } };
  if (!options.dryRun) return report(await client.call("TriageService/UpdateTriageSettings", request), describe);

  const preview: Preview = { examined: 0, changes: [] };
  for await (const { examined, changes } of pages((page_token) =>
    client.call("TriageService/PreviewTriageSettings", { ...request, limit: 500, page_token }),
  )) {
    preview.examined += examined;
    preview.changes.push(...changes);
    if (preview.examined >= MAX_PREVIEWED) break;
  }
  return report(preview, describePreview);
}

function indexOfRule(rules: readonly TriageRule[], name: string): number {
  const index = rules.findIndex((rule) => rule.name === name);
  if (index === -1) throw new Refusal("not_found", `There is no rule ${quote(name)}: see "muster triage rules".`);
  return index;
}

function describe({ settings }: { settings: TriageSettings | null }, style: Style): Lines {
  if (!settings) return undefined;
  const rules = settings.rules.map((rule) => [style.id(rule.name), verdictText(rule), conditions(rule)]);
  const guards = GUARD_NAMES.map((name) => [
    name,
    settings.disabled_guards.includes(name) ? style.yellow("off") : "on",
    `${GUARDS[name]}${name === "budget" ? ` (${settings.budget || DEFAULT_BUDGET})` : ""}`,
  ]);
  return [
    rules.length === 0 ? "No rules." : [style.bold("Rules"), table(rules, style, { indent: "  ", whole: true })],
    section("Guards", table(guards, style, { indent: "  " }), style),
    listSection("Allow list", settings.trusted_actors, style),
  ];
}

function conditions({ reasons, actors, labels, kind, title }: TriageRule): string {
  const parts = {
    reason: reasons.join(" or "),
    actor: actors.join(" or "),
    label: labels.join(" or "),
    kind,
    "title has": title,
  };
  const given = Object.entries(parts).filter(([, value]) => value !== "");
  return given.map((part) => part.join(" ")).join(", ") || "always";
}

function describePreview({ examined, changes }: Preview, style: Style): Lines {
  const rows = changes.map(({ notification, before, after }) => [
    style.id(notification?.id ?? ""),
    verdictText(before),
    verdictText(after),
    notification?.title ?? "",
  ]);
  return [
    table(rows, style, { headings: ["ID", "NOW", "WOULD BE", "TITLE"] }),
    `This would have changed ${changes.length} of the last ${count(examined, "verdict")}. Nothing was saved.`,
  ];
}

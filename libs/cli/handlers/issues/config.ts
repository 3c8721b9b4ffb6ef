import type { Json, JsonRequest } from "../../../client/json-methods.js";
import type { TrackerSettings } from "../../../contracts/index.js";
import { quote } from "../../../contracts/refusal.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Lines, type Report, report } from "../../framework/report.js";
import { UsageError } from "../../framework/usage-error.js";
import type { Style } from "../../terminal/style.js";
import { table } from "../../terminal/table.js";

type Change = JsonRequest<"TrackerService/UpdateSettings">;

export async function showConfig({ client, repository }: Invocation): Promise<Report> {
  return report(await client.call("TrackerService/GetSettings", await repository()), settingsLines);
}

export function addStatus(invocation: Invocation): Promise<Report> {
  const [name = "", category = ""] = invocation.args;
  return change(invocation, { statuses: { [name]: category } });
}

export function addType(invocation: Invocation): Promise<Report> {
  return change(invocation, { types: invocation.args });
}

export function setRule(invocation: Invocation): Promise<Report> {
  const [key = "", value = ""] = invocation.args;
  return change(invocation, rule(key, value.trim().toLowerCase()));
}

function rule(key: string, value: string): Change {
  switch (key.replaceAll("-", "_")) {
    case "require_criteria":
      return { require_criteria: readSwitch("require_criteria", value) };
    case "close_epics":
      return { close_epics: readSwitch("close_epics", value) };
    case "stale_after_days":
      if (/^\d{1,9}$/.test(value)) return { stale_after_days: Number(value) };
      throw new UsageError(`stale_after_days cannot be ${quote(value)}: give a whole number of days.`);
    default:
      throw new UsageError(`${quote(key)} is not a setting: name close_epics, require_criteria or stale_after_days.`);
  }
}

function readSwitch(key: string, value: string): boolean {
  if (["true", "yes", "on", "1"].includes(value)) return true;
  if (["false", "no", "off", "0"].includes(value)) return false;
  throw new UsageError(`${key} cannot be ${quote(value)}: give true or false.`);
}

async function change({ client, repository }: Invocation, settings: Change): Promise<Report> {
  const answer = await client.call("TrackerService/UpdateSettings", { ...(await repository()), ...settings });
  return report(answer, settingsLines);
}

function settingsLines({ settings }: { settings: Json<TrackerSettings> | null }, style: Style): Lines {
  if (!settings) return [];
  const statuses = Object.entries(settings.statuses).map(([name, category]) => `${name} (${category})`);
  const rows = [
    [style.dim("added statuses"), statuses.join(", ") || "none"],
    [style.dim("added types"), settings.types.join(", ") || "none"],
    [style.dim("require_criteria"), String(settings.require_criteria)],
    ...(settings.close_epics ? [[style.dim("close_epics"), "true"]] : []),
    [style.dim("stale_after_days"), String(settings.stale_after_days)],
  ];
  return table(rows, style, { whole: true });
}

import { z } from "zod";
import { isHttpUrl } from "../../../libs/common/files/config-values.js";
import { invalid, LONG_TEXT, within } from "../../../libs/contracts/arguments.js";
import type { Notification } from "../../../libs/contracts/index.js";
import { quote } from "../../../libs/contracts/refusal.js";
import type { ForgeConfig } from "../../../libs/server/config/forges.js";

const MAX_NAME = 200;
const MAX_TITLE = 2_000;
const MAX_LABELS = 1_000;
const rfc3339 = z.iso.datetime({ offset: true });

/**
 * Checks a notification that came through the API, and fills in what it may leave out.
 *
 * @param home The Muster repository that it was sent to.
 */
export function readSubmitted(
  given: Notification | undefined,
  home: string,
  forges: Readonly<Record<string, ForgeConfig>>,
  now: number,
): Notification {
  if (!given) throw invalid("notification", "is missing: give one with an id and a reason");
  for (const name of ["id", "reason", "repository", "actor", "forge"] as const) {
    within(`notification.${name}`, given[name], MAX_NAME);
  }
  for (const name of ["title", "url"] as const) within(`notification.${name}`, given[name], MAX_TITLE);
  within("notification.raw", given.raw, LONG_TEXT);
  for (const label of given.labels) within("A label", label, MAX_NAME);
  if (given.labels.length > MAX_LABELS) throw invalid("notification.labels", `has over ${MAX_LABELS}: remove some`);
  if (given.id.trim() === "") throw invalid("notification.id", "is blank: give one, by which a repeat is known");
  if (given.reason.trim() === "") throw invalid("notification.reason", "is blank: give one, such as mention");
  if (given.number < 0) throw invalid("notification.number", "is below 0: give the thread's, or 0 for none");
  if (given.url !== "" && !isHttpUrl(given.url)) {
    throw invalid("notification.url", "is no address like https://host/path: correct it, or leave it out");
  }
  if (given.timestamp !== "" && !rfc3339.safeParse(given.timestamp).success) {
    throw invalid("notification.timestamp", "is not an RFC 3339 time: write it like 2030-01-31T09:00:00Z");
  }
  // Otherwise it could take the id of something that a forge has yet to report, which would then be dropped.
  const reserved = Object.keys(forges).find((name) => given.id.startsWith(`${name}:`));
  if (reserved) throw invalid("notification.id", `starts with "${reserved}:", as that forge's own do: choose another`);

  const repository = (given.repository || home).toLowerCase();
  const forge = forgeOf(given.forge, repository, home, forges);
  return { ...given, repository, forge, timestamp: new Date(given.timestamp || now).toISOString() };
}

/** A forge's token answers only for the repositories that the operator has tied to this one. */
function forgeOf(
  named: string,
  repository: string,
  home: string,
  forges: Readonly<Record<string, ForgeConfig>>,
): string {
  const fitting = Object.entries(forges)
    .filter(([, { repositories }]) => repositories.get(repository)?.toLowerCase() === home.toLowerCase())
    .map(([name]) => name);
  if (named === "") return fitting.length === 1 ? (fitting[0] ?? "") : "";
  if (fitting.includes(named)) return named;
  throw invalid(
    "notification.forge",
    `is ${quote(named)}, where ${quote(repository)} is not tied to ${home}: leave it out`,
  );
}

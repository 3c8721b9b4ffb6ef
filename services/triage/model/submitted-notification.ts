import { z } from "zod";
import { isHttpUrl } from "../../../libs/common/files/config-values.js";
import { invalid, LONG_TEXT, within } from "../../../libs/contracts/arguments.js";
import type { Notification } from "../../../libs/contracts/index.js";
import { quote } from "../../../libs/contracts/refusal.js";
import { firstName, hasName, type RepositoryNames } from "../../../libs/domain/access/repository-names.js";
import type { ForgeConfig } from "../../../libs/server/config/forges.js";

type Forges = Readonly<Record<string, ForgeConfig>>;

const MAX_NAME = 200;
const MAX_TITLE = 2_000;
const MAX_LABELS = 1_000;
const rfc3339 = z.iso.datetime({ offset: true });

/** Validates a notification that was submitted to the Muster repository `target`, and fills in its defaults. */
export function readSubmitted(
  given: Notification | undefined,
  target: RepositoryNames,
  forges: Forges,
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
  if (given.id.trim() === "")
    throw invalid("notification.id", "is blank: give one, so that a duplicate can be recognized");
  if (given.reason.trim() === "") throw invalid("notification.reason", "is blank: give one, such as mention");
  if (given.number < 0) throw invalid("notification.number", "is below 0: give the thread's, or 0 for none");
  if (given.url !== "" && !isHttpUrl(given.url)) {
    throw invalid("notification.url", "is not a URL like https://host/path: correct it, or leave it out");
  }
  if (given.timestamp !== "" && !rfc3339.safeParse(given.timestamp).success) {
    throw invalid("notification.timestamp", "is not an RFC 3339 time: write it like 2030-01-31T09:00:00Z");
  }
  // Such an id could equal that of a notification that the forge reports later, which would be dropped as a duplicate.
  const reserved = Object.keys(forges).find((name) => given.id.startsWith(`${name}:`));
  if (reserved)
    throw invalid("notification.id", `starts with "${reserved}:", which is reserved for that forge: choose another`);

  const repository = (given.repository || firstName(target)).toLowerCase();
  const forge = forgeOf(given.forge, repository, target, forges);
  return { ...given, repository, forge, timestamp: new Date(given.timestamp || now).toISOString() };
}

/** Returns the forge to ask about the actor. A forge's token is used only for the repositories mapped to `target`. */
function forgeOf(named: string, repository: string, target: RepositoryNames, forges: Forges): string {
  const mapped = Object.entries(forges)
    .filter(([, { repositories }]) => hasName(target, repositories.get(repository) ?? ""))
    .map(([name]) => name);
  if (named === "") return mapped.length === 1 ? (mapped[0] ?? "") : "";
  if (mapped.includes(named)) return named;
  const problem = `is ${quote(named)}, where ${quote(repository)} is not mapped to ${target.full_name}: leave it out`;
  throw invalid("notification.forge", problem);
}

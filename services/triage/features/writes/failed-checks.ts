import { clipEnd } from "../../../../libs/common/text/clip.js";
import { invalid } from "../../../../libs/contracts/arguments.js";
import type { FailedCheck, ReadFailedChecksResponse } from "../../../../libs/contracts/index.js";
import { quote } from "../../../../libs/contracts/refusal.js";
import { ForgeError } from "../../../../libs/server/forge-api/forge-error.js";
import type { LiveThread } from "../../model/decide-write.js";
import { failedChecks } from "../../model/forge/head-notifications.js";
import { logExcerpt } from "../../model/forge/log-excerpt.js";
import { isSameLogin } from "../../model/forge/mentions.js";
import type { MappedRepository } from "./mapped-repositories.js";

const MAX_LOGS = 5;
const MAX_LINE_LENGTH = 300;
const MAX_DESCRIPTION_LENGTH = 3_000;

/** Reads the failed checks of one of Muster's own pull requests. The logs of others are not for Muster's users to read. */
export async function readFailedChecks(
  { connection: { forge, mask } }: MappedRepository,
  thread: LiveThread,
): Promise<ReadFailedChecksResponse> {
  const { pull } = thread;
  if (!pull || !isSameLogin(thread.author, thread.self))
    throw invalid("thread_id", `is ${quote(thread.id)}: name a pull request that Muster opened`);
  const checks: FailedCheck[] = [];
  const head = { ...thread, pull };
  for (const check of failedChecks(await forge.checks.read(head))) {
    const { name, url, description } = check;
    const isInFull = checks.length < MAX_LOGS;
    const log = isInFull ? await forge.checks.readLog(head, check).catch(explainMissingLog) : "";
    const summary = clipEnd(mask(description), isInFull ? MAX_DESCRIPTION_LENGTH : MAX_LINE_LENGTH);
    checks.push({
      name: clipEnd(mask(name), MAX_LINE_LENGTH),
      url: clipEnd(mask(url), MAX_LINE_LENGTH),
      log: [summary, logExcerpt(log, mask)].filter(Boolean).join("\n"),
    });
  }
  return { commit: pull.head_commit, checks };
}

/** A log may have expired, or be on a host that cannot be reached. The job's name is still worth a turn. */
function explainMissingLog(error: unknown): string {
  if (!(error instanceof ForgeError) || error.kind === "rate_limited") throw error;
  return `(The forge gave no log: ${error.message}.)`;
}

import { Refusal } from "../../../libs/contracts/refusal.js";

/** Finished work cannot land, and neither waiting nor another turn of the agent will change that. */
export class LandingRefused extends Error {
  /** @param isCertain False if the cause is unknown, so that it is worth a few quick retries first. */
  constructor(
    message: string,
    readonly isCertain = true,
  ) {
    super(message);
  }
}

const OUTAGE =
  /could not resolve|failed to connect|connection (refused|reset|closed|timed out)|timed out|network is unreachable|(error|HTTP):? (429|5\d\d)|server error/i;
const RACE = /cannot lock ref|failed to (update|lock)|incorrect old value/i;
const REJECTION = /\[remote rejected\]|permission.*denied|authentication failed|could not read username|error: 40[13]/i;

/** Turns what a failed push printed into an error that has the remote's own words. */
export function pushError(subject: string, stderr: string): Error {
  const lines = stderr.split(/[\r\n]+/).map((line) => line.replace(/^remote:/, "").trim());
  const reason = lines.filter((line) => line && !/^(To |hint:|error: failed to push some refs)/.test(line)).join("\n");
  const isRejected = REJECTION.test(stderr) && !RACE.test(stderr);
  if (!isRejected && OUTAGE.test(stderr))
    return new Refusal("unavailable", `The remote is down, for ${subject}.\n${reason}`);
  return new LandingRefused(`The remote refused ${subject}: ${reason}`, isRejected);
}

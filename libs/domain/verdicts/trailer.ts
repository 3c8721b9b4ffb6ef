import { type KeyObject, sign, verify } from "node:crypto";
import { type Aspect, type Binding, FINGERPRINT_BYTES, firstDifference } from "./digest.js";
import { KEY_ID_BYTES, type PublicKey } from "./public-key.js";

export type Attestation = "self-attested" | "independent";

/** The facts that a trailer states about a passed gate. */
export interface Statement {
  readonly gate: string;
  readonly reviewer: string;
  readonly major: number;
  readonly moderate: number;
  readonly minor: number;
  readonly attestation: string;
  readonly waived: number;
  readonly unreviewedFix: boolean;
  /** A hash of the task that the change was reviewed against, in hex or base64url. */
  readonly task?: string | undefined;
}

/** Why a commit's message does not show that a gate has passed. */
export type TrailerProblem = Aspect | "missing" | "malformed" | "unknown_key" | "edited" | "not_independent";

interface Expectation extends Binding {
  readonly gate: string;
  readonly independent: boolean;
  readonly keys: readonly PublicKey[];
}

const SIGNATURE_START = KEY_ID_BYTES + FINGERPRINT_BYTES;
const TOKEN_BYTES = SIGNATURE_START + 64;
const TOKEN_LENGTH = (TOKEN_BYTES * 4) / 3;

/** Commitlint allows lines of 100 characters, and `git merge --squash` indents the messages that it quotes. */
const MAX_LINE_LENGTH = 92;
const INDENT = "  ";

const KEY = String.raw`Reviewed-[\w-]+:\s`;
/** The fields stop at the next key, so that a trailer which has lost its token does not swallow the one after it. */
const FIELDS = String.raw`\s*reviewer=(?:(?!${KEY})[\w\s.:/@+=-]){1,1000}?`;
/** The token may be broken anywhere, so only its length marks the trailer's end. */
const TOKEN = String.raw`\stoken=(?:\s*[\w-]){${TOKEN_LENGTH}}(?!\S)`;
const TRAILER = new RegExp(`^${KEY}${FIELDS}${TOKEN}`);
/** Matches the lines of a trailer in either form, and also a one-line trailer whose token is damaged. */
const TRAILER_LINES = new RegExp(
  String.raw`^[ \t]*${KEY}(?:${FIELDS}${TOKEN}|reviewer=.* token=\S+)[ \t\r]*(?:\n|$)`,
  "gm",
);

/**
 * Returns the trailer on one line. The token holds the key's id, the fingerprint, and a signature of the repository,
 * the digest and the statement.
 */
export function writeTrailer(statement: Statement, binding: Binding, publicKey: PublicKey, secret: KeyObject): string {
  const { gate, reviewer, major, moderate, minor, attestation, waived, unreviewedFix, task } = statement;
  const claim = [
    `Reviewed-${gate}: reviewer=${reviewer} major=${major} moderate=${moderate} minor=${minor}`,
    `attestation=${attestation}`,
    ...(waived > 0 ? [`waived=${waived}`] : []),
    ...(unreviewedFix ? ["unreviewed-fix=yes"] : []),
    ...(task ? [`task=${task}`] : []),
  ].join(" ");
  const signature = sign(null, signedBytes(publicKey, binding, claim), secret);
  const token = Buffer.concat([Buffer.from(publicKey.id + binding.fingerprint, "hex"), signature]);
  return `${claim} token=${token.toString("base64url")}`;
}

/**
 * Breaks a one-line trailer into short, indented lines, which git reads as one trailer. The signature covers the
 * one-line form, so both forms are valid.
 */
export function foldTrailer(trailer: string): string {
  const [key, reviewer, ...fields] = trailer.split(" ");
  const token = fields.pop() ?? "";
  const lines = [`${key} ${reviewer}`];
  for (const field of fields) {
    const joined = `${lines.at(-1)} ${field}`;
    if (joined.length <= MAX_LINE_LENGTH) lines[lines.length - 1] = joined;
    else lines.push(INDENT + field);
  }
  lines.push(INDENT + token.slice(0, token.length / 2), INDENT + token.slice(token.length / 2));
  return lines.map(breakLongLine).join("\n");
}

/**
 * Finds a valid trailer for the gate, and returns its one-line form. The trailer may be anywhere in the message and
 * wrapped in any way, because forges join, indent and wrap the messages of squash and merge commits.
 */
export function findTrailer(message: string, expected: Expectation): { trailer: string } | { problem: TrailerProblem } {
  let problem: TrailerProblem = "missing";
  for (const part of message.split(/\s(?=Reviewed-[\w-]+:)/)) {
    if (!part.startsWith(`Reviewed-${expected.gate}:`)) continue;
    const trailer = unfold(TRAILER.exec(part)?.[0] ?? "");
    const found = problemOf(trailer, expected);
    if (!found) return { trailer };
    problem = found;
  }
  return { problem };
}

/** Whether the message has a trailer of any gate, valid or not. */
export function hasTrailer(message: string): boolean {
  return /(?<!\S)Reviewed-[\w-]+:\s+reviewer=/.test(message);
}

/** The message without any gate's trailers. */
export function withoutTrailers(message: string): string {
  return message.replace(TRAILER_LINES, "");
}

function breakLongLine(line: string): string {
  if (line.length <= MAX_LINE_LENGTH) return line;
  return `${line.slice(0, MAX_LINE_LENGTH)}\n${breakLongLine(INDENT + line.slice(MAX_LINE_LENGTH))}`;
}

/** No value contains `=`, so a word without one is the rest of the value before it. */
function unfold(trailer: string): string {
  return trailer
    .split(/\s+/)
    .map((word) => (word.includes("=") ? ` ${word}` : word))
    .join("");
}

function problemOf(line: string, expected: Expectation): TrailerProblem | undefined {
  const [, claim = "", written = ""] = /^(.*) token=([\w-]+)$/.exec(line) ?? [];
  const token = Buffer.from(written, "base64url");
  if (token.length !== TOKEN_BYTES || token.toString("base64url") !== written) return "malformed";
  const key = expected.keys.find(({ id }) => id === token.toString("hex", 0, KEY_ID_BYTES));
  if (!key) return "unknown_key";
  const difference = firstDifference(token.toString("hex", KEY_ID_BYTES, SIGNATURE_START), expected.fingerprint);
  if (difference) return difference;
  if (!verify(null, signedBytes(key, expected, claim), key.key, token.subarray(SIGNATURE_START))) return "edited";
  return expected.independent && !claim.split(" ").includes("attestation=independent") ? "not_independent" : undefined;
}

function signedBytes({ repository }: PublicKey, { digest }: Binding, claim: string): Buffer {
  return Buffer.from(["muster verdict 1", repository, digest, claim].join("\n"));
}

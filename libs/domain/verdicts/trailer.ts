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

/** The token holds the key's id, the fingerprint, and a signature of the repository, the digest and the statement. */
export function writeTrailer(statement: Statement, binding: Binding, publicKey: PublicKey, secret: KeyObject): string {
  const { gate, reviewer, major, moderate, minor, attestation, waived, unreviewedFix } = statement;
  const claim = [
    `Reviewed-${gate}: reviewer=${reviewer} major=${major} moderate=${moderate} minor=${minor}`,
    `attestation=${attestation}`,
    ...(waived > 0 ? [`waived=${waived}`] : []),
    ...(unreviewedFix ? ["unreviewed-fix=yes"] : []),
  ].join(" ");
  const signature = sign(null, signedBytes(publicKey, binding, claim), secret);
  const token = Buffer.concat([Buffer.from(publicKey.id + binding.fingerprint, "hex"), signature]);
  return `${claim} token=${token.toString("base64url")}`;
}

/** Finds a valid trailer for the gate. It may be on any line, because a squash merge joins several messages. */
export function findTrailer(message: string, expected: Expectation): { trailer: string } | { problem: TrailerProblem } {
  let problem: TrailerProblem = "missing";
  for (const line of message.split("\n").map((text) => text.trim())) {
    if (!line.startsWith(`Reviewed-${expected.gate}:`)) continue;
    const found = problemOf(line, expected);
    if (!found) return { trailer: line };
    problem = found;
  }
  return { problem };
}

/** The message without any gate's trailers. */
export function withoutTrailers(message: string): string {
  return message.replace(/^Reviewed-[A-Za-z0-9-]+: reviewer=.* token=\S+[ \t\r]*(\n|$)/gm, "");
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

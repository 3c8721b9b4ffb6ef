import { createHash } from "node:crypto";
import type { ChangedFile, GateDefinition } from "../../contracts/index.js";

/** The hashes that tie a verdict to one change. Trailers in users' commits depend on them, so never change them. */
export interface Binding {
  readonly digest: string;
  /** The first hex digits of each aspect's hash. It is not a proof, and is used only to explain a mismatch. */
  readonly fingerprint: string;
}

const ASPECTS = ["definition", "paths", "contents", "modes"] as const;
export type Aspect = (typeof ASPECTS)[number];

const ASPECT_DIGITS = 8;
export const FINGERPRINT_BYTES = (ASPECTS.length * ASPECT_DIGITS) / 2;

/** Hashes a gate's definition and the files in its scope. The order of the files does not matter. */
export function bind(gate: GateDefinition, changed: readonly ChangedFile[]): Binding {
  const files = changed.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  const hashes = [
    [
      [gate.name, gate.paths, gate.docs.map(({ path, text }) => [path, text]), gate.rules, gate.template],
      [gate.advisory, gate.independent, gate.max_rounds, gate.max_fix_lines, gate.max_diff_bytes],
      // A newer setting is hashed only if it is set, so that the digests of gates without it stay the same.
      ...(gate.skip_intent_judge ? ["skip_intent_judge"] : []),
      ...(gate.acceptance ? ["acceptance"] : []),
    ],
    files.map(({ path }) => path),
    files.map(({ old_blob, new_blob }) => [old_blob, new_blob]),
    files.map(({ old_mode, new_mode }) => [old_mode, new_mode]),
  ].map(hash);
  return { digest: hash(hashes), fingerprint: hashes.map((part) => part.slice(0, ASPECT_DIGITS)).join("") };
}

/** Returns the digest of a verdict that also depends on an issue's text. */
export function bindToTask(digest: string, taskHash: string): string {
  return hash([digest, taskHash]);
}

/** The first aspect in which two fingerprints differ. */
export function firstDifference(one: string, other: string): Aspect | undefined {
  return ASPECTS.find((_aspect, index) => {
    const start = index * ASPECT_DIGITS;
    return !other.startsWith(one.slice(start, start + ASPECT_DIGITS), start);
  });
}

function hash(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}

import { parseArgs } from "node:util";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { scale: { type: "string", default: "1" }, released: { type: "string" } },
});

export const SUITE_NAMES = positionals;
/** A built checkout of the release to compare with. */
export const RELEASED = values.released;
export const SCALE = Number(values.scale);

/** A suite's full size, times `--scale`. */
export function scaled(size: number, least = 1): number {
  return Math.max(least, Math.round(size * SCALE));
}

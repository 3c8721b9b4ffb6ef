/** What every benchmark suite shares: timing, tables, and the verdict on each target. */

export interface Suite {
  name: string;
  about: string;
  run(): Promise<void>;
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

export function p99(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * 0.99) - 1] ?? Number.NaN;
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/**
 * The median milliseconds of each contender. They take turns, so that whatever else the machine is doing hits all alike.
 * A fifth as many rounds again come first, to warm up, and are not counted.
 */
export async function medians(
  contenders: readonly ((round: number) => Promise<unknown>)[],
  rounds: number,
): Promise<number[]> {
  const times = contenders.map((): number[] => []);
  const warmUp = Math.ceil(rounds / 5);
  for (let round = 0; round < warmUp + rounds; round++) {
    for (const [index, contender] of contenders.entries()) {
      const ms = await timed(() => contender(round));
      if (round >= warmUp) times[index]?.push(ms);
    }
  }
  return times.map(median);
}

/** How many calls a second `callers` loops complete, sharing `calls` between them. */
export async function rate(call: (index: number) => Promise<unknown>, calls: number, callers = 32): Promise<number> {
  let next = 0;
  const loop = async () => {
    while (next < calls) await call(next++);
  };
  return calls / ((await timed(() => Promise.all(Array.from({ length: callers }, loop)))) / 1000);
}

/** The cells for a ratio and its target. A miss makes the benchmark exit with 1. */
export function atMost(ratio: number, limit: number): string[] {
  return verdict(ratio, `≤ ${limit}`, ratio <= limit);
}

export function atLeast(ratio: number, limit: number): string[] {
  return verdict(ratio, `≥ ${limit}`, ratio >= limit);
}

function verdict(ratio: number, target: string, met: boolean): string[] {
  if (!met) process.exitCode = 1;
  return [ratio.toFixed(2), met ? target : `${target} MISSED`];
}

/** Prints a Markdown table, ready for docs/performance.md. */
export function printTable(head: readonly string[], rows: readonly (readonly (string | number)[])[]): void {
  const text = (cell: string | number) =>
    typeof cell === "string" ? cell : cell.toLocaleString("en", { maximumFractionDigits: cell < 100 ? 2 : 0 });
  const cells = [head, ...rows].map((row) => row.map(text));
  const widths = head.map((_, column) => Math.max(3, ...cells.map((row) => row[column]?.length ?? 0)));
  const line = (row: readonly string[]) =>
    `| ${widths.map((width, column) => (column === 0 ? (row[0] ?? "").padEnd(width) : (row[column] ?? "").padStart(width))).join(" | ")} |`;
  const rule = widths.map((width, column) => (column === 0 ? "-".repeat(width) : `${"-".repeat(width - 1)}:`));
  console.log(`\n${[cells[0] ?? [], rule, ...cells.slice(1)].map(line).join("\n")}\n`);
}

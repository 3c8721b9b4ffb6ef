import type { ReactNode } from "react";
import type { BurnUpDay } from "../../api/types.js";

const DAY_MS = 86_400_000;
const dayName = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });

/** The server lists only the days on which a count changed. Unfinished work is charted up to today, to show a standstill. */
export function untilToday(days: readonly BurnUpDay[]): readonly BurnUpDay[] {
  const [last, day] = [days.at(-1), new Date().toISOString().slice(0, "YYYY-MM-DD".length)];
  return last && last.day < day && last.done < last.total ? [...days, { ...last, day }] : days;
}

/** A step chart of total and finished issues over time. It is drawn on a 100 by 100 grid, and stretched to fit. */
export function BurnUp({ days }: { days: readonly BurnUpDay[] }): ReactNode {
  const [first, last] = [days[0], days.at(-1)];
  if (!first || !last) return <p className="quiet">These issues have no dates to chart.</p>;
  const [start, end] = [Date.parse(first.day), Date.parse(last.day)];
  // Extend the time axis past the last day, so that the last step is visible.
  const span = end - start + Math.max(DAY_MS, (end - start) / 20);
  const steps = (count: "total" | "done"): string => {
    const moves = days.map(
      (it) => `H${(100 * (Date.parse(it.day) - start)) / span}V${100 - (100 * it[count]) / last.total}`,
    );
    return `M0,100${moves.join("")}H100`;
  };
  const [from, to] = [dayName.format(start), dayName.format(end)];
  const summary = `Burn-up: ${first.done} of ${first.total} done on ${from}, and ${last.done} of ${last.total} on ${to}`;
  return (
    <figure className="burn-up">
      <div className="scale" aria-hidden>
        <span>{last.total}</span>
        <span>0</span>
      </div>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label={summary}>
        <path className="grid" d="M0,0H100M0,50H100M0,100H100" />
        {(["total", "done"] as const).map((count) => (
          <g key={count} className={count === "done" ? "violet" : "grey"}>
            <path className="area" d={`${steps(count)}V100z`} />
            <path d={steps(count)} />
          </g>
        ))}
      </svg>
      <figcaption>
        <span>{from}</span>
        <span className="line">
          <span className="dot grey" /> Scope <span className="dot violet" /> Done
        </span>
        <span>{to}</span>
      </figcaption>
    </figure>
  );
}

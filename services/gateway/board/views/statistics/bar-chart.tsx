import type { ReactNode } from "react";

export interface Bar {
  readonly label: string;
  /** The bar's length. Several parts are stacked, each in the tone at its place. */
  readonly parts: readonly number[];
  /** Says in words all that the bar shows. */
  readonly text: string;
}

/** Horizontal bars on one scale, which ends at `max` or else at the longest bar. */
export function BarChart(props: {
  title: string;
  bars: readonly Bar[];
  tones: readonly string[];
  max?: number;
}): ReactNode {
  const { title, bars, tones } = props;
  if (bars.length === 0) return null;
  const max = props.max ?? (Math.max(...bars.map(({ parts }) => parts.reduce((sum, part) => sum + part, 0))) || 1);
  return (
    <section className="bar-chart panel" aria-label={title}>
      <h2>{title}</h2>
      <ul>
        {bars.map(({ label, parts, text }) => (
          <li key={label}>
            <bdi title={label}>{label}</bdi>
            <span className="bar" aria-hidden="true">
              {tones.map((tone, index) => (
                <span key={tone} className={tone} style={{ width: `${(100 * (parts[index] ?? 0)) / max}%` }} />
              ))}
            </span>
            <span className="quiet">{text}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}

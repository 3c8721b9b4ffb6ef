import { type ReactNode, useEffect, useState } from "react";

const UNITS = [
  ["year", 365 * 86_400],
  ["month", 30 * 86_400],
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
] as const;
const TICK_MS = 15_000;
const relative = new Intl.RelativeTimeFormat("en");

export function RelativeTime({ time }: { time: string }): ReactNode {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick((tick) => tick + 1), TICK_MS);
    return () => clearInterval(timer);
  }, []);
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  if (Number.isNaN(seconds)) return null;
  const [unit, length] = UNITS.find(([, unitSeconds]) => Math.abs(seconds) >= unitSeconds) ?? [];
  const underAMinute = seconds > 5 ? "within a minute" : "just now";
  return (
    <time dateTime={time} title={fullTime(time)}>
      {unit ? relative.format(Math.trunc(seconds / length), unit) : underAMinute}
    </time>
  );
}

export function fullTime(time: string): string {
  return time && new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}

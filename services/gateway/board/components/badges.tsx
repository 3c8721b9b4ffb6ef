import { Bug, CircleDot, Flag, Layers, type LucideIcon, Sparkles, SquareCheck, Wrench } from "lucide-react";
import type { CSSProperties, ReactNode } from "react";
import type { Claim } from "../api/types.js";

export type Tone = "blue" | "green" | "amber" | "red" | "violet" | "grey";

const TYPE_ICONS: ReadonlyMap<string, LucideIcon> = new Map([
  ["bug", Bug],
  ["chore", Wrench],
  ["epic", Layers],
  ["feature", Sparkles],
  ["milestone", Flag],
  ["task", SquareCheck],
]);
const PRIORITY_TONES: readonly Tone[] = ["red", "amber"];

export function Badge({ tone = "grey", children }: { tone?: Tone | undefined; children: ReactNode }): ReactNode {
  return <span className={`badge ${tone}`}>{children}</span>;
}

/** Turns an API value such as `in_progress` into `in progress`. */
export function humanize(value: string): string {
  return value.replaceAll("_", " ");
}

/** Names who holds a claim. The agent `board` is a person, who is known by the account. */
export function holderName({ account, agent }: Claim): string {
  return agent === "" || agent === "board" ? account : `${agent} (${account})`;
}

export function Priority({ priority }: { priority: string }): ReactNode {
  return priority && <Badge tone={PRIORITY_TONES[Number(priority)]}>P{priority}</Badge>;
}

export function TypeIcon({ type }: { type: string }): ReactNode {
  const Icon = TYPE_ICONS.get(type) ?? CircleDot;
  return (
    <Icon className="type" data-type={type} role="img" aria-hidden={false} aria-label={type || "issue"}>
      <title>{type}</title>
    </Icon>
  );
}

/** A name with an avatar. The avatar's colour is a hash of the name, so it is the same everywhere. */
export function Person({ name }: { name: string }): ReactNode {
  const hue = [...name].reduce((sum, letter) => (sum * 47 + (letter.codePointAt(0) ?? 0) * 67) % 360, 0);
  const [initial = ""] = name.split("/").findLast(Boolean) ?? "";
  return (
    name && (
      <span className="person" title={name} data-initial={initial} style={{ "--hue": hue } as CSSProperties}>
        <bdi>{name}</bdi>
      </span>
    )
  );
}

export function Progress({ done, active = 0, total }: { done: number; active?: number; total: number }): ReactNode {
  const share = (count: number): CSSProperties => ({ width: `${(100 * count) / Math.max(1, total)}%` });
  return (
    <span className="progress" aria-hidden>
      <span className="violet" style={share(done)} />
      <span className="blue" style={share(active)} />
    </span>
  );
}

import { KEPT_TTL_MS } from "./keeper.js";
import { Random } from "./random.js";

export type Fault = { readonly afterMs: number; readonly lastsMs: number } & (
  | { readonly kind: "kill service" | "pause service"; readonly target: string; readonly replica: number }
  | { readonly kind: "rolling restart"; readonly target: string }
  | { readonly kind: "kill NATS" | "pause NATS" | "wipe NATS"; readonly target: "NATS" }
  | { readonly kind: "kill PostgreSQL"; readonly target: "PostgreSQL" }
  | { readonly kind: "lock repositories"; readonly target: "repositories" }
  | { readonly kind: "kill worker" | "partition"; readonly target: string; readonly replica: number }
);

export const REPLICAS = 2;

export const FAULT_KINDS: readonly Fault["kind"][] = [
  "kill service",
  "pause service",
  "rolling restart",
  "kill NATS",
  "pause NATS",
  "wipe NATS",
  "kill PostgreSQL",
  "lock repositories",
  "kill worker",
  "partition",
];

/** After one of each kind, the faults come in this mix. */
const MIX: readonly Fault["kind"][] = [
  ...FAULT_KINDS,
  "kill service",
  "kill service",
  "kill service",
  "pause service",
  "kill PostgreSQL",
  "partition",
];
const MOST_AT_ONCE = 4;

/** The faults of a run, in rounds. Those of one round overlap, and each has another target. */
export function planFaults(seed: number, count: number, services: readonly string[], allowed = FAULT_KINDS): Fault[][] {
  const random = new Random(seed, "faults");
  const kinds = random.shuffle(allowed);
  while (kinds.length < count) kinds.push(...random.shuffle(MIX.filter((kind) => allowed.includes(kind))));

  const rounds: Fault[][] = [];
  for (const fault of kinds.slice(0, count).map((kind) => faultOf(kind, random, services))) {
    const round = rounds.find((one) => one.length < MOST_AT_ONCE && one.every(({ target }) => target !== fault.target));
    if (round) round.push(fault);
    else rounds.push([fault]);
  }
  return rounds;
}

function faultOf(kind: Fault["kind"], random: Random, services: readonly string[]): Fault {
  const timing = { afterMs: random.between(0, 600), lastsMs: random.between(200, 2_500) };
  switch (kind) {
    case "kill service":
    case "pause service":
      return { kind, ...timing, target: random.pick(services), replica: random.between(0, REPLICAS - 1) };
    case "rolling restart":
      return { kind, ...timing, target: random.pick(services) };
    case "kill PostgreSQL":
      return { kind, ...timing, target: "PostgreSQL" };
    case "lock repositories":
      return { kind, ...timing, lastsMs: KEPT_TTL_MS + timing.lastsMs, target: "repositories" };
    case "kill worker":
      return { kind, ...timing, target: "worker", replica: random.between(0, REPLICAS - 1) };
    case "partition": {
      const replica = random.between(0, REPLICAS - 1);
      return { kind, ...timing, lastsMs: 5 * timing.lastsMs, target: `host ${replica}`, replica };
    }
    default:
      return { kind, ...timing, target: "NATS" };
  }
}

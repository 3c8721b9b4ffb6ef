import { MERGE_QUEUE_SERVICE } from "../runs/merge-queue.js";
import { RUNS_SERVICE } from "../runs/transcript.js";

export interface OptionalService {
  readonly name: string;
  /** What users miss without it, as a clause. */
  readonly loss: string;
  readonly hasEvents: boolean;
}

/**
 * The services that were added after 0.1.0. A deployment that was set up for that release has no database, Secret or
 * NATS user for them, so everything else has to work without them.
 */
const OPTIONAL_SERVICES: readonly OptionalService[] = [
  { name: RUNS_SERVICE, loss: "no transcripts or diffs are kept", hasEvents: false },
  { name: MERGE_QUEUE_SERVICE, loss: "changes land without a queue", hasEvents: true },
];

export function findOptionalService(name: string): OptionalService | undefined {
  return OPTIONAL_SERVICES.find((service) => service.name === name);
}

export function isOptionalService(name: string): boolean {
  return findOptionalService(name) !== undefined;
}

export function hasEvents(service: string): boolean {
  return findOptionalService(service)?.hasEvents ?? true;
}

/** Returns the optional services that are not among `present`. */
export function missingServices(present: readonly string[]): OptionalService[] {
  return OPTIONAL_SERVICES.filter(({ name }) => !present.includes(name));
}

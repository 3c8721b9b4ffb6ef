import type { TrackerSettings } from "../../../libs/contracts/index.js";

/** Who sent a command, when, and the repository's settings at that time. */
export interface CommandContext {
  readonly account: string;
  /** The label that tells apart the agents that share an account. It may be empty. */
  readonly agent: string;
  readonly isMaintainer: boolean;
  readonly now: number;
  readonly settings: TrackerSettings;
  /** The values of an issue's `deliver` that the caller can work on. Without this, it makes only changes. */
  readonly delivers?: readonly string[];
}

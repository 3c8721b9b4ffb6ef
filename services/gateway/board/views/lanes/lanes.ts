import type { Lane } from "../../api/types.js";
import type { Tone } from "../../components/badges.js";

/** The board's columns from left to right, under their names in the API. */
export const LANES: ReadonlyMap<Lane, Readonly<{ tone: Tone; meaning: string; whenEmpty: string }>> = new Map([
  ["Rolling", { tone: "blue", meaning: "In progress", whenEmpty: "Claim a ready issue, or start muster worker." }],
  ["Lined Up", { tone: "green", meaning: "Open", whenEmpty: "Captured and unblocked issues appear here." }],
  ["Stalled", { tone: "amber", meaning: "Blocked", whenEmpty: "Nothing is blocked or deferred." }],
  ["Past Stand", { tone: "violet", meaning: "Closed", whenEmpty: "Closed issues appear here." }],
]);

import type { Lane } from "../../api/types.js";
import type { Tone } from "../../components/badges.js";

/** The board's columns from left to right, under their names in the API. */
export const LANES: ReadonlyMap<Lane, Readonly<{ tone: Tone; title: string; whenEmpty: string }>> = new Map([
  ["Rolling", { tone: "blue", title: "In progress", whenEmpty: "Claim a ready issue, or start muster worker." }],
  ["Lined Up", { tone: "green", title: "Open", whenEmpty: "Captured and unblocked issues appear here." }],
  ["Stalled", { tone: "amber", title: "Blocked", whenEmpty: "Nothing is blocked or deferred." }],
  ["Past Stand", { tone: "violet", title: "Closed", whenEmpty: "Closed issues appear here." }],
]);

import { type Command, defineCommand, inArea } from "../framework/command.js";
import { appendNotes, FILTER_OPTIONS, force, lease, PAGE_OPTIONS, reason, ref } from "../options/common.js";

const EDGE_TYPES = ["blocks", "parent-child", "related", "discovered-from", "duplicates", "waits-for"];

export const WORK_COMMANDS: readonly Command[] = inArea("Work", [
  defineCommand({
    usage: "ready",
    summary: "List the issues that can be started",
    options: {
      all: { type: "flag", summary: "from every repository that you can see" },
      order: {
        type: "text",
        value: "ORDER",
        summary: "priority (the default), or impact: by the most urgent work that waits on each",
        suggestions: ["priority", "impact"],
      },
      ...FILTER_OPTIONS,
      ...PAGE_OPTIONS,
      ref,
    },
    load: async () => (await import("../handlers/work/ready.js")).ready,
  }),
  defineCommand({
    usage: "claim [ID]",
    summary: "Take an issue, or the best ready one",
    options: {
      ttl: { type: "text", value: "DURATION", summary: "how long the lease lasts (default: 1h; 0 never expires)" },
      wait: { type: "text", value: "DURATION", summary: "with nothing ready, wait this long for work" },
      ...FILTER_OPTIONS,
      lease: { type: "text", value: "LEASE", summary: "renew this lease instead of taking a new one" },
    },
    details: `The lease is remembered for this checkout and MUSTER_ACTOR, and later commands send it.

Example:
  muster claim --label backend --ttl 30m --wait 60s`,
    load: async () => (await import("../handlers/work/claims.js")).claim,
  }),
  defineCommand({
    usage: "heartbeat <ID>",
    summary: "Keep a claim alive",
    options: {
      ttl: { type: "text", value: "DURATION", summary: "how long the lease lasts (default: as before)" },
      lease,
    },
    load: async () => (await import("../handlers/work/claims.js")).heartbeat,
  }),
  defineCommand({
    usage: "release <ID>",
    summary: "Give up a claim, and leave the issue open",
    options: { reason, appendNotes, lease, force },
    load: async () => (await import("../handlers/work/claims.js")).release,
  }),
  defineCommand({
    usage: "dep add <A> <B>",
    summary: "Make A depend on B",
    options: {
      type: {
        type: "text",
        short: "t",
        value: "TYPE",
        summary: "the dependency's type (default: blocks)",
        suggestions: EDGE_TYPES,
      },
      anyChildren: { type: "flag", summary: "for waits-for: one closed child of B ends the wait" },
    },
    details: "B may be in another repository, as OWNER/NAME#ID. With --type parent-child, A is the child.",
    load: async () => (await import("../handlers/work/edges.js")).addEdge,
  }),
  defineCommand({
    usage: "dep rm <A> <B>",
    summary: "Make A no longer depend on B",
    options: {
      type: {
        type: "text",
        short: "t",
        value: "TYPE",
        summary: "only this type (default: every type)",
        suggestions: EDGE_TYPES,
      },
    },
    load: async () => (await import("../handlers/work/edges.js")).removeEdge,
  }),
]);

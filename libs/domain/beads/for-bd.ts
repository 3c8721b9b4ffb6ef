import { shellWord } from "../../common/text/shell-quote.js";
import { TOMBSTONE } from "../issues/vocabulary.js";
import { elementsOf, membersOf, objectOf } from "./json-text.js";

/** What `bd import` 0.62 takes without being told. */
const BUILT_IN_TYPES = ["bug", "feature", "task", "epic", "chore", "decision", "message", "molecule", "event"];
const BUILT_IN_STATUSES = ["open", "in_progress", "blocked", "deferred", "closed", "pinned", "hooked"];
/** The names that bd's settings can hold. Both are lists with commas. */
const VALID_TYPE = /^[^,]+$/;
const VALID_STATUS = /^[a-z][a-z\d_-]*$/;

interface Line {
  readonly id?: string;
  readonly status?: string;
  readonly issue_type?: string;
  readonly original_type?: string;
  readonly comments?: unknown;
}

/** Adapts an export to `bd import`, and collects the steps that the user must still take in bd. */
export class ExportForBd {
  readonly #types = new Set<string>();
  readonly #statuses = new Set<string>();
  readonly #deletedIds: string[] = [];

  /** Takes whole lines. Only comments' ids change: bd refuses the integers that its own older versions wrote. */
  convert(jsonl: string): string {
    return jsonl.replace(/[^\n]+/g, (line) => {
      const { id = "", status, issue_type, original_type, comments }: Line = JSON.parse(line);
      if (status !== TOMBSTONE) {
        if (issue_type && !BUILT_IN_TYPES.includes(issue_type)) this.#types.add(issue_type);
        if (status && !BUILT_IN_STATUSES.includes(status)) this.#statuses.add(status);
      }
      // A tombstone that beads wrote has `original_type`, and beads knows of that deletion.
      if (status === TOMBSTONE && original_type === undefined) this.#deletedIds.push(id);
      const hasIntegerId = Array.isArray(comments) && comments.some((comment) => typeof comment?.id === "number");
      return hasIntegerId ? withTextIds(line) : line;
    });
  }

  /** One sentence for each thing to do in bd, for the lines so far. */
  steps(): string[] {
    const deleted = this.#deletedIds.map(shellWord).join(" ");
    return [
      ...stepsFor("types", "types.custom", this.#types, VALID_TYPE),
      ...stepsFor("statuses", "status.custom", this.#statuses, VALID_STATUS),
      ...(deleted
        ? [`bd import skips deletions. Run \`bd delete --force ID\` for each that bd still has: ${deleted}`]
        : []),
    ];
  }
}

function stepsFor(what: string, setting: string, names: ReadonlySet<string>, valid: RegExp): string[] {
  const sorted = [...names].sort();
  const allowed = sorted.filter((name) => valid.test(name)).join(",");
  const refused = sorted.filter((name) => !valid.test(name)).map(shellWord);
  return [
    allowed && `bd must know these ${what}, beside any that it has: bd config set ${setting} ${shellWord(allowed)}`,
    refused.length > 0 ? `bd cannot hold these ${what}, so give their issues others: ${refused.join(" ")}` : "",
  ].filter(Boolean);
}

function withTextIds(line: string): string {
  const members = membersOf(line);
  const comments = elementsOf(members.get("comments") ?? "[]").map((comment) => {
    const id = comment.startsWith("{") ? membersOf(comment).get("id") : undefined;
    return id && /^-?\d/.test(id) ? objectOf(membersOf(comment).set("id", `"${id}"`)) : comment;
  });
  return objectOf(members.set("comments", `[${comments.join(",")}]`));
}

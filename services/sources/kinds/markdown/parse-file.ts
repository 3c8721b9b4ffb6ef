import { parseYamlFile } from "../../../../libs/common/files/yaml-file.js";
import { stringifyJson } from "../../../../libs/contracts/json-text.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import type { Item, Ref } from "../../model/item.js";
import { type StatusWords, statusOf } from "../../model/status.js";
import { type FrontMatterShape, keepNumerals } from "./front-matter.js";
import { contentOf, splitSections } from "./sections.js";

/** What a `status_mapping` replaces. */
export const MARKDOWN_WORDS: StatusWords = {
  backlog: "backlog",
  draft: "backlog",
  todo: "todo",
  "in-progress": "in-progress",
  "in progress": "in-progress",
  doing: "in-progress",
  queued: "in-progress",
  done: "done",
  cancelled: "cancelled",
  canceled: "cancelled",
};

export interface Reading {
  readonly shape: FrontMatterShape;
  readonly words: StatusWords;
}

/** A fault is refused with the file's name and the line. */
export function parseFile({ kind, id, name }: Ref & { name: string }, text: string, { shape, words }: Reading): Item {
  const sections = splitSections(text);
  if (!sections) {
    const problem = "there is no front matter: start the file with a line ---, its keys, and another line ---";
    throw new Refusal("invalid_argument", `${name}, line 1: ${problem}.`);
  }
  const keys = parseYamlFile(name, Buffer.from(sections.frontMatter), shape, keepNumerals);
  const { title, status, priority, labels, project, depends_on, metadata, repositories, url, ...rest } = keys;
  const { created_at, updated_at, ...others } = rest;
  // A project is in no project, so there the key is one like any unknown other.
  if (kind === "project" && project) others.project = project;
  const content = contentOf(sections.body);
  return {
    kind,
    id,
    title: title?.trim() || firstHeading(content) || id.slice(id.lastIndexOf("/") + 1),
    content,
    status: status?.trim() ? statusOf(status.trim(), words) : { name: "backlog", category: "backlog" },
    labels: labels ?? [],
    project: (kind === "task" && project) || "",
    url: url ?? "",
    created_at: created_at ?? "",
    updated_at: updated_at ?? "",
    metadata: metadata ? stringifyJson(metadata.value) : "",
    repositories: repositories ?? metadata?.repositories ?? [],
    depends_on: [...(depends_on ?? []), ...(metadata?.depends_on ?? [])],
    priority: priority ?? "",
    other_keys: Object.keys(others).length > 0 ? stringifyJson(others) : "",
    handle: name,
  };
}

/** A line in a block of code is no heading, though a shell's comment looks like one. */
function firstHeading(content: string): string | undefined {
  let isCode = false;
  for (const line of content.split("\n")) {
    if (/^ {0,3}(```|~~~)/.test(line)) isCode = !isCode;
    else if (!isCode && line.startsWith("# ")) return line.slice(2).trim();
  }
  return undefined;
}

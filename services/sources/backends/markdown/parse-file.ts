import { parseYamlFile } from "../../../../libs/common/files/yaml-file.js";
import { stringifyJson } from "../../../../libs/contracts/json-text.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import type { Item, Ref } from "../../model/item.js";
import { type StatusMapping, statusOf } from "../../model/status.js";
import { type FrontMatterShape, keepNumberSpelling } from "./front-matter.js";
import { contentOf, splitSections } from "./sections.js";

/** The default statuses. A `status_mapping` replaces all of them. */
export const MARKDOWN_STATUSES: StatusMapping = {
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

interface ParseContext {
  readonly shape: FrontMatterShape;
  readonly words: StatusMapping;
}

/** Throws a refusal that names the file and the line if the file is invalid. */
export function parseFile(
  { kind, id, name }: Ref & { name: string },
  text: string,
  { shape, words }: ParseContext,
): Item {
  const sections = splitSections(text);
  if (!sections) {
    const problem = "there is no front matter: start the file with a line ---, its keys, and another line ---";
    throw new Refusal("invalid_argument", `${name}, line 1: ${problem}.`);
  }
  const keys = parseYamlFile(name, Buffer.from(sections.frontMatter), shape, keepNumberSpelling);
  const { title, status, priority, labels, project, depends_on, metadata, repositories, url, ...rest } = keys;
  const { created_at, updated_at, dependencies, ...others } = rest;
  // A project cannot belong to a project, so there the key is kept like any unknown key.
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
    depends_on: [...(depends_on ?? []), ...(dependencies ?? []), ...(metadata?.depends_on ?? [])],
    priority: priority ?? "",
    other_keys: Object.keys(others).length > 0 ? stringifyJson(others) : "",
    handle: name,
  };
}

/** Skips code blocks, in which a shell comment looks like a heading. */
function firstHeading(content: string): string | undefined {
  let isCode = false;
  for (const line of content.split("\n")) {
    if (/^ {0,3}(```|~~~)/.test(line)) isCode = !isCode;
    else if (!isCode && line.startsWith("# ")) return line.slice(2).trim();
  }
  return undefined;
}

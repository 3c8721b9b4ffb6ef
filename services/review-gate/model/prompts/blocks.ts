import { createHash } from "node:crypto";
import type { Finding, RequestReviewRequest } from "../../../../libs/contracts/index.js";
import type { IssueTask } from "../issue-task.js";

const OWN_TAG =
  /<(?=\s*(?:\/\s*)?(?:diff-|document\b|inline-rule|earlier-findings|waived-findings|issue-|other-files))/gi;

/** Escapes any tag in a text that would open or close one of the prompt's blocks. Nothing else is changed. */
export function escapeTags(text: string): string {
  return text.replace(OWN_TAG, "&lt;");
}

export function intentBlock(intent: string): string {
  return `<diff-intent>${escapeTags(intent)}</diff-intent>`;
}

/** A diff must not be escaped, so its tag includes the diff's own hash, which the diff cannot contain. */
export function diffBlock(diff: string): string {
  const tag = `diff-${createHash("sha256").update(diff).digest("hex").slice(0, 32)}`;
  return `<${tag}>\n${diff.replace(/\n?$/, "\n")}</${tag}>`;
}

export function issueBlock({ title, description, criteria, instructions }: IssueTask): string {
  const tagged = (tag: string, text: string): string => `<issue-${tag}>${escapeTags(text)}</issue-${tag}>`;
  return [
    tagged("title", title),
    ...(description ? [tagged("description", description)] : []),
    ...criteria.map((criterion, index) => tagged(`criterion-${index + 1}`, criterion)),
    ...instructions.map((text) => tagged("comment", text)),
  ].join("\n");
}

export type OtherFiles = Pick<RequestReviewRequest, "other_files" | "other_file_count">;

export function otherFilesBlock({ other_files, other_file_count }: OtherFiles): string {
  const lines = other_files.map(({ path, old_mode, new_mode }) => {
    const action = old_mode === "000000" ? "added" : new_mode === "000000" ? "deleted" : "changed";
    return `${action} ${escapeTags(JSON.stringify(path))}`;
  });
  const more = other_file_count - lines.length;
  return `<other-files>\n${[...lines, ...(more > 0 ? [`and ${more} more`] : [])].join("\n")}\n</other-files>`;
}

export function findingsBlock(tag: "earlier-findings" | "waived-findings", findings: readonly Finding[]): string {
  return `<${tag}>\n${findings.map((finding) => escapeTags(findingLine(finding))).join("\n")}\n</${tag}>`;
}

/** Formats a finding in the form that reviewers are asked to write. */
export function findingLine({ grade, path, line, text }: Finding): string {
  const place = /[\s"]/.test(path) ? JSON.stringify(path) : path;
  return [grade, line > 0 ? `${place}:${line}` : place, text].filter(Boolean).join(" ");
}

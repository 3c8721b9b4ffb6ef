import { block, paragraphs } from "./block.js";

/** Something about the agent's folder that keeps its work from landing as it is, or that the agent should know. */
export interface FolderProblem {
  readonly kind: keyof typeof TEXTS;
  readonly paths: readonly string[];
}

const MAX_PATHS = 50;

/** For each kind: what is wrong, and what the agent can do about it. */
const TEXTS = {
  unfinished_merge: [
    "A merge, rebase or cherry-pick is unfinished",
    "Resolve its conflicts and continue it, or abort it and make your edits again.",
  ],
  conflict_markers: ["Conflict markers are left in", "Resolve each conflict, and remove the markers."],
  left_behind: [
    "Edits are in a stash or on another branch, and not in the folder, for",
    "Only the files in the folder land. Bring the edits back or, if you do not want them, drop the stash or delete the branch.",
  ],
  other_version: [
    "A stash, another branch or a commit that you left on a detached HEAD has edits that the folder lacks, for",
    "Only the files in the folder land. If you want those edits, bring them back: `git reflog` lists the commits. Otherwise change nothing.",
  ],
  in_setup_folder: [
    "Nothing lands from an ignored folder that setup has made, and you have added",
    "If they are part of the work, move them to another folder. Otherwise keep them ignored, and unstage them.",
  ],
  misnamed: ["Git cannot store a file with the name", "Rename or delete each one."],
  worktree: [
    "There is a second git worktree",
    "Only this folder's own files land. Move any edits from there to here, then remove it with `git worktree remove --force`.",
  ],
  orphan: [
    "HEAD is on a branch with no history, which lacks",
    "Switch back to the branch that you started on, and make your edits there.",
  ],
  submodule: [
    "A fresh clone would lack what is in the submodule",
    `Only a commit that the submodule's own remote has can be recorded, at a URL in .gitmodules that Muster may \
fetch. Edits and new commits inside a submodule cannot land. Undo them or, if the task needs them, ask a person with a QUESTION line.`,
  ],
  symlink: [
    "A symbolic link points outside the repository's files",
    "Use a relative link to a file of the repository, or a copy.",
  ],
  ignored_and_used: [
    "The change refers to files that git ignores, which would not land",
    "Add them with `git add --force`, or correct .gitignore. If the change does not need them, delete them.",
  ],
  ignored: [
    "You have made files that git ignores, which will not land",
    "If they are part of the work, add them with `git add --force`, or correct .gitignore. Otherwise change nothing.",
  ],
  other_base: [
    "Your files were based on another commit, so only your own edits have been moved onto the base. That has changed",
    `The folder now has your edits as one commit on the base. See that the work is still right. If you meant to undo a \
commit or to take one from another branch, use \`git revert\` or \`git cherry-pick\`. Otherwise change nothing.`,
  ],
} as const;

/** The agent is told of these once, and the work can then land without a fix. */
export function isNotice({ kind }: FolderProblem): boolean {
  return kind === "ignored" || kind === "other_base";
}

/** `other_version` is no notice, because after one the agent's repository is replaced, and its other edits would be lost. */
export function isToldOnce(problem: FolderProblem): boolean {
  return isNotice(problem) || problem.kind === "other_version";
}

export function problemPrompt({ kind, paths }: FolderProblem): string {
  const [problem, advice] = TEXTS[kind];
  return paragraphs(
    `${problem}${paths.length > 0 ? ":" : "."}`,
    paths.length > 0 && block("files", listed(paths).join("\n")),
    advice,
  );
}

export function problemText({ kind, paths }: FolderProblem): string {
  return `${TEXTS[kind][0]}${paths.length > 0 ? `: ${listed(paths).join(", ")}` : ""}.`;
}

function listed(paths: readonly string[]): readonly string[] {
  return paths.length > MAX_PATHS ? [...paths.slice(0, MAX_PATHS), `and ${paths.length - MAX_PATHS} more`] : paths;
}

import { clipEnd } from "../../../../libs/common/text/clip.js";
import { describeOverLimit } from "../../../../libs/domain/issues/limits.js";
import { treeOf } from "../../git/commits.js";
import { listDiff, showPath } from "../../git/paths.js";
import type { LockedWorktree } from "../../git/worktrees.js";
import { block, paragraphs } from "../../model/block.js";
import type { RunResult } from "../../model/run-result.js";
import type { ActiveRun } from "../../runs/active-run.js";
import { Commands } from "../implement/commands.js";
import type { Study } from "./study.js";

const DOCUMENT = /\.(md|markdown|txt|rst|adoc|html|csv|pdf)$/i;
const MAX_SUMMARY_LENGTH = 500;

/** Takes an agent's last message as its report. */
export function openReport(run: ActiveRun, locked: LockedWorktree): Study {
  let wasWarned = false;
  return {
    kind: "report",

    async prepare() {
      const { repository, base } = locked.worktree;
      // A broken setup may be the very thing that the report is about.
      const broken = await new Commands(run, locked).setUp(await treeOf(repository, base));
      return broken
        ? paragraphs(`The checkout's setup failed: ${broken.failure}.`, block("output", broken.output))
        : "";
    },

    async accept(message): Promise<RunResult | string[]> {
      if (message === "") return ["The last message is empty."];
      const excess = describeOverLimit("report", message);
      if (excess) return [`The ${excess}.`];
      const documents = wasWarned ? [] : await listWrittenDocuments(locked);
      if (documents.length > 0) {
        wasWarned = true;
        return [
          `Nobody will see these files, so the report must hold all that matters in them: ${documents.join(", ")}`,
        ];
      }
      return { outcome: "reported", summary: clipEnd(message, MAX_SUMMARY_LENGTH), report_text: message };
    },
  };
}

/** Agents tend to write a report to a file, and only to say so. A folder that git cannot read is taken to have none. */
async function listWrittenDocuments({ worktree }: LockedWorktree): Promise<string[]> {
  const work = await worktree.collect().catch(() => undefined);
  if (!work) return [];
  const changes = await listDiff(worktree.repository.git, ["diff-tree", "-r", worktree.base, work.tree]);
  return changes.map(({ path }) => showPath(path)).filter((path) => DOCUMENT.test(path));
}

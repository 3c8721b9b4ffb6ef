import { fold } from "../../../../libs/common/text/fold.js";
import { wordsOf } from "../../../../libs/common/text/words.js";
import type { Fact } from "../../model/tracker-event.js";
import { blankWords } from "../blank-rows.js";
import type { IssueRow } from "../tables.js";
import type { TrackerState } from "../tracker-state.js";
import { trigramsOf } from "../trigrams.js";

export interface WordsChange {
  readonly before: IssueRow;
  readonly after: IssueRow;
  readonly textsChanged: boolean;
}

/** Keeps what an issue can be found by. It runs after the issue's texts have been brought up to date. */
export async function projectWords(
  state: TrackerState,
  fact: Fact,
  { before, after, textsChanged }: WordsChange,
): Promise<void> {
  const comments = commentsIn(fact);
  if (!textsChanged && after.title === before.title && comments.length === 0) return;
  const stored = (before.version > 0 ? await state.words.get(after.key) : undefined) ?? blankWords(after.key);
  const { description, design, acceptance_criteria, notes, close_reason } = await state.textsOf(after);

  const once = new Set<string>();
  const repeated = new Set<string>();
  for (const word of wordsOf([description, design, acceptance_criteria, notes, close_reason].join("\n"))) {
    (once.has(word) ? repeated : once).add(word);
  }
  const title_words = [...new Set(wordsOf(after.title))];
  const comment_words = [...new Set([...stored.comment_words, ...comments.flatMap(wordsOf)])];
  const words = [...new Set([...title_words, ...once, ...comment_words])];
  const needle = `${fold(after.id)}\n${fold(after.title)}`;
  const row = { ...stored, needle, words, title_words, repeated_words: [...repeated], comment_words };

  const same = (list: "words" | "repeated_words" | "comment_words"): boolean =>
    row[list].join(" ") === stored[list].join(" ");
  if (needle === stored.needle && same("words") && same("repeated_words") && same("comment_words")) return;
  state.words.put({ ...row, trigrams: trigramsOf(needle) }, fact.position);
}

function commentsIn({ body }: Fact): string[] {
  if (body.$case === "comment_added") return [body.value.text];
  return body.$case === "issue_imported" ? body.value.added_comments.map(({ text }) => text) : [];
}

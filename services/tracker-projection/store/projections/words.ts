import { fold } from "../../../../libs/common/text/fold.js";
import { wordsOf } from "../../../../libs/common/text/words.js";
import { type IssueRow, type TextsRow, WordsRow } from "../../model/rows/issue.js";
import type { TrackerEvent } from "../../model/tracker-event.js";
import type { TrackerState } from "../tracker-state.js";
import { trigramsOf } from "../trigrams.js";

/**
 * Each change copies an issue's whole row of words into the past. So once the row has this many words, the words of
 * further comments get rows of their own, and a comment costs the same however many came before.
 */
const MAX_WORDS_TO_COPY = 200;

/** Updates an issue's entry in the search index. The issue's texts must have been updated first. */
export async function projectWords(
  state: TrackerState,
  event: TrackerEvent,
  before: IssueRow,
  after: IssueRow,
  textsChanged: boolean,
): Promise<void> {
  const comments = commentsIn(event);
  const isEdited = textsChanged || after.title !== before.title;
  if (!isEdited && comments.length === 0) return;
  const stored = (before.version > 0 ? await state.words.get(after.key) : undefined) ?? new WordsRow(after.key);
  const known = new Set(stored.comment_words);
  const fresh = [...new Set(comments.flatMap(wordsOf))].filter((word) => !known.has(word));
  const has_extra_words = stored.has_extra_words || (fresh.length > 0 && stored.words.length >= MAX_WORDS_TO_COPY);
  if (has_extra_words) {
    const { repositoryId: repository_id, position } = event;
    for (const word of fresh) state.newExtraWords.push({ repository_id, issue_key: after.key, word, position });
    if (stored.has_extra_words && !isEdited) return;
  }
  const texts = searchableTexts(await state.textsOf(after));

  const once = new Set<string>();
  const repeated = new Set<string>();
  for (const word of wordsOf(texts.join("\n"))) {
    (once.has(word) ? repeated : once).add(word);
  }
  const title_words = [...new Set(wordsOf(after.title))];
  const comment_words = [...stored.comment_words, ...(has_extra_words ? [] : fresh)];
  const words = [...new Set([...title_words, ...once, ...comment_words])];
  const needle = `${fold(after.id)}\n${fold(after.title)}`;
  const row = { ...stored, needle, words, title_words, repeated_words: [...repeated], comment_words, has_extra_words };

  const same = (list: "words" | "repeated_words" | "comment_words"): boolean =>
    row[list].join(" ") === stored[list].join(" ");
  const hasSameWords = same("words") && same("repeated_words") && same("comment_words");
  if (hasSameWords && needle === stored.needle && has_extra_words === stored.has_extra_words) return;
  state.words.put({ ...row, trigrams: trigramsOf(needle) }, event.position);
}

function commentsIn({ body }: TrackerEvent): string[] {
  if (body.$case === "comment_added" || body.$case === "comment_edited") return [body.value.text];
  return body.$case === "issue_imported" ? body.value.added_comments.map(({ text }) => text) : [];
}

export function searchableTexts({ description, design, acceptance_criteria, notes, close_reason }: TextsRow): string[] {
  return [description, design, acceptance_criteria, notes, close_reason];
}

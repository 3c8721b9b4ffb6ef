import "react-diff-view/style/index.css";
import { common, createLowlight } from "lowlight";
import { type ReactNode, useMemo } from "react";
import {
  Decoration,
  Diff,
  findChangeByNewLineNumber,
  getChangeKey,
  Hunk,
  type HunkData,
  type HunkTokens,
  parseDiff,
  tokenize,
} from "react-diff-view";
import { escapeInvisible } from "./escape-invisible.js";

/** Something to show under a line of the new file. */
export interface LineNote {
  readonly line: number;
  readonly content: ReactNode;
}

const lowlight = createLowlight(common);
const MAX_HIGHLIGHTED_LENGTH = 60_000;

/** Draws one file's patch. A note on a line that the patch does not show goes above it. This module is loaded lazily. */
export default function Patch(props: { path: string; patch: string; notes: readonly LineNote[] }): ReactNode {
  const { path, notes } = props;
  // A character that is invisible, or that reorders its line, would show a person other code than they approve.
  const patch = useMemo(() => escapeInvisible(props.patch.replaceAll("\r\n", "\n")), [props.patch]);
  const hunks = useMemo(() => hunksOf(patch), [patch]);
  const tokens = useMemo(
    () => (patch.length > MAX_HIGHLIGHTED_LENGTH ? undefined : highlight(path, hunks)),
    [path, patch, hunks],
  );
  const byChange = Map.groupBy(notes, ({ line }) => {
    const change = findChangeByNewLineNumber(hunks, line);
    return change ? getChangeKey(change) : "";
  });
  const widgets = Object.fromEntries([...byChange].map(([key, here]) => [key, here.map(({ content }) => content)]));
  return (
    <>
      {widgets[""]}
      {hunks.length === 0 ? (
        patch && <pre>{patch}</pre>
      ) : (
        <Diff viewType="unified" diffType="modify" hunks={hunks} tokens={tokens} widgets={widgets}>
          {(all) =>
            all.flatMap((hunk) => [
              <Decoration key={`above ${hunk.content}`}>{hunk.content}</Decoration>,
              <Hunk key={hunk.content} hunk={hunk} />,
            ])
          }
        </Diff>
      )}
    </>
  );
}

/** The header is replaced, because the parser cannot read every file name. */
function hunksOf(patch: string): HunkData[] {
  const start = patch.search(/^@@ -\d/m);
  if (start < 0) return [];
  return parseDiff(`diff --git a/f b/f\n--- a/f\n+++ b/f\n${patch.slice(start)}`)[0]?.hunks ?? [];
}

function highlight(path: string, hunks: HunkData[]): HunkTokens | undefined {
  const language = path.split(/[./]/).at(-1)?.toLowerCase() ?? "";
  if (hunks.length === 0 || !lowlight.registered(language)) return undefined;
  // The library expects refractor, which sets `innerHTML` and so breaks the page's content security policy.
  const refractor = { highlight: (text: string) => lowlight.highlight(language, text).children };
  return tokenize(hunks, { highlight: true, language, refractor });
}

import { memo, type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { Badge } from "../../components/badges.js";
import { Button } from "../../components/button.js";
import { Markdown } from "../../components/markdown.js";
import { ErrorMessage, Loading } from "../../components/query-status.js";
import { fullTime } from "../../components/time.js";
import { type Block, summarizeInput } from "./blocks.js";
import type { Transcript } from "./use-transcript.js";

const NEAR_END_PX = 40;
const MAX_SUMMARY_LENGTH = 200;
/** A text is parsed again each time that it grows, so a long one is shown unformatted. */
const MAX_MARKDOWN_LENGTH = 20_000;

interface Props {
  readonly transcript: Transcript;
  /** The end of the run's log, which is all that is left without a transcript. */
  readonly log: string;
  /** Set while only the end is loaded. */
  readonly showWhole: (() => void) | undefined;
}

/** Stays scrolled to its end as it grows, unless the user has scrolled away from there. */
export function TranscriptSection({ transcript: { blocks, isLoaded, error }, log, showWhole }: Props): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current && blocks.length > 0) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [blocks]);
  const onScroll = ({ currentTarget: it }: { currentTarget: HTMLElement }): void => {
    isAtEnd.current = it.scrollHeight - it.scrollTop - it.clientHeight < NEAR_END_PX;
  };
  return (
    <section aria-label="Transcript" className="transcript">
      <h2>Transcript</h2>
      <ErrorMessage error={error} />
      {!isLoaded && <Loading />}
      {isLoaded && blocks.length === 0 && !log && <p className="placeholder">This run has no transcript.</p>}
      {isLoaded && blocks.length === 0 && log && <pre>{log}</pre>}
      {blocks.length > 0 && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        <div ref={box} className="entries panel" tabIndex={0} onScroll={onScroll}>
          {showWhole && blocks[0]?.kind === "cut" && <Button label="Show from the start" onClick={showWhole} />}
          {blocks.map((block) => (
            <Entry key={`${block.position} ${block.kind}`} block={block} />
          ))}
        </div>
      )}
    </section>
  );
}

const Entry = memo(function Entry({ block }: { block: Block }): ReactNode {
  const { kind, source, text, at } = block;
  switch (kind) {
    case "text":
      return text.length > MAX_MARKDOWN_LENGTH ? <pre>{text}</pre> : <Markdown text={text} />;
    case "tool_call":
    case "tool_result":
      return <ToolCall block={block} />;
    case "step":
      return (
        <h3 className="rule" title={fullTime(at)}>
          {text}
        </h3>
      );
    case "cut":
      return <p className="rule">{block.cut_bytes.toLocaleString()} bytes are left out</p>;
    case "output":
      return <pre title={`Output of ${source}`}>{text}</pre>;
    default:
      return (
        <p className="remark" dir="auto">
          {text}
        </p>
      );
  }
});

function ToolCall({ block: { tool, text, result, is_error } }: { block: Block }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details className="tool" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        {is_error && <Badge tone="red">failed</Badge>} <strong>{tool || "Result"}</strong>{" "}
        <bdi className="id">{summarizeInput(text).slice(0, MAX_SUMMARY_LENGTH)}</bdi>
      </summary>
      {isOpen && text && <pre>{text}</pre>}
      {isOpen && result && <pre>{result}</pre>}
    </details>
  );
}

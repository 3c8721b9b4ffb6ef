import "./markdown.css";
import MarkdownIt, { type Token } from "markdown-it";
import { createElement, Fragment, memo, type ReactNode } from "react";
import { ExternalLink } from "./external-link.js";
import { TextWithIds, WithoutLinkedIds } from "./linked-ids.js";

/** Longer text is shown unformatted, because rendering it would freeze the page for seconds. */
const MAX_LENGTH = 200_000;
/** The parser drops content nested 100 deep, so deeply nested text is shown unformatted too. */
const MAX_DEPTH = 50;
const TASK = /^\[([ xX])\] /;
/** Headings in users' text are demoted below the page's own headings. */
const HEADINGS: Readonly<Record<string, string>> = { h1: "h3", h2: "h3", h3: "h4" };

const parser = new MarkdownIt({ html: false, linkify: true });
// Fuzzy matching would turn `main.py` into a link.
parser.linkify.set({ fuzzyLink: false });

/** Renders a user's Markdown as React elements, never as raw HTML, so any HTML in it appears as text. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const tokens = text.length > MAX_LENGTH ? undefined : parser.parse(text, {});
  return (
    <div className="markdown" dir="auto">
      {tokens && !isTooDeep(tokens) ? toElements(tokens) : <pre>{text}</pre>}
    </div>
  );
});

function isTooDeep(tokens: readonly Token[]): boolean {
  let depth = 0;
  return tokens.some(({ nesting, children }) => {
    depth += nesting;
    return depth > MAX_DEPTH || isTooDeep(children ?? []);
  });
}

/** Builds a tree from the flat token list, in which each token opens an element, closes one, or is a leaf. */
function toElements(tokens: readonly Token[]): ReactNode[] {
  const open: { token: Token; siblings: ReactNode[] }[] = [];
  let nodes: ReactNode[] = [];
  for (const [index, token] of tokens.entries()) {
    const opener = token.nesting < 0 ? open.pop() : undefined;
    if (token.nesting > 0) {
      open.push({ token, siblings: nodes });
      nodes = [];
    } else if (opener) {
      opener.siblings.push(<Fragment key={index}>{branch(opener.token, nodes)}</Fragment>);
      nodes = opener.siblings;
    } else {
      nodes.push(<Fragment key={index}>{leaf(token, tokens[index - 2]?.type === "list_item_open")}</Fragment>);
    }
  }
  return nodes;
}

function branch(token: Token, children: ReactNode[]): ReactNode {
  if (token.hidden) return children;
  if (token.tag === "a")
    return (
      <ExternalLink href={attribute(token, "href")}>
        <WithoutLinkedIds>{children}</WithoutLinkedIds>
      </ExternalLink>
    );
  return createElement(HEADINGS[token.tag] ?? token.tag, { start: token.attrGet("start") }, children);
}

function leaf(token: Token, startsItem: boolean): ReactNode {
  switch (token.type) {
    case "inline":
      return startsItem ? listItem(token.children ?? []) : toElements(token.children ?? []);
    case "code_inline":
      return (
        <code>
          <TextWithIds text={token.content} />
        </code>
      );
    case "fence":
    case "code_block":
      return <pre>{token.content}</pre>;
    // Line breaks in text from agents and trackers are intentional, so soft breaks are kept too.
    case "softbreak":
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    case "image":
      // Images become links, because loading one would tell its host who is reading the issue.
      return (
        <ExternalLink href={attribute(token, "src")}>Image: {token.content || attribute(token, "src")}</ExternalLink>
      );
    default:
      return <TextWithIds text={token.content} />;
  }
}

function listItem(tokens: readonly Token[]): ReactNode {
  const [first, ...rest] = tokens;
  const task = first?.type === "text" && TASK.exec(first.content);
  if (!task) return toElements(tokens);
  return (
    <>
      <span className="tick" role="img" aria-label={task[1] === " " ? "To do" : "Done"} />{" "}
      <TextWithIds text={first.content.slice(task[0].length)} />
      {toElements(rest)}
    </>
  );
}

function attribute(token: Token, name: string): string {
  return String(token.attrGet(name) ?? "");
}

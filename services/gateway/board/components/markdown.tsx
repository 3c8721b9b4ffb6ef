import "./markdown.css";
import MarkdownIt, { type Token } from "markdown-it";
import { createElement, Fragment, memo, type ReactNode } from "react";
import { OutsideLink } from "./external-link.js";

/** A longer text is shown as it was typed, since its elements would hold the page up for seconds. */
const LONGEST_PARSED = 200_000;
/** The parser drops what is nested 100 deep, so a text that comes near that is shown as typed too. */
const DEEPEST = 50;
const TASK = /^\[([ xX])\] /;
/** A text's headings rank below the page's own. */
const HEADINGS: Readonly<Record<string, string>> = { h1: "h3", h2: "h3", h3: "h4" };

const parser = new MarkdownIt({ html: false, linkify: true });
// Or `main.py` would be a link.
parser.linkify.set({ fuzzyLink: false });

/** A user's text. It becomes React elements and never HTML, so HTML in it is shown as it was typed. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const tokens = text.length > LONGEST_PARSED ? undefined : parser.parse(text, {});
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
    return depth > DEEPEST || isTooDeep(children ?? []);
  });
}

/** The parser gives a flat list, in which a token opens an element, closes one, or is a leaf. */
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
  if (token.tag === "a") return <OutsideLink href={attribute(token, "href")}>{children}</OutsideLink>;
  return createElement(HEADINGS[token.tag] ?? token.tag, { start: token.attrGet("start") }, children);
}

function leaf(token: Token, startsItem: boolean): ReactNode {
  switch (token.type) {
    case "inline":
      return startsItem ? listItem(token.children ?? []) : toElements(token.children ?? []);
    case "code_inline":
      return <code>{token.content}</code>;
    case "fence":
    case "code_block":
      return <pre>{token.content}</pre>;
    // Agents and trackers break lines where they mean to.
    case "softbreak":
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    case "image":
      // Loading a picture would tell its host who reads the issue.
      return (
        <OutsideLink href={attribute(token, "src")}>Picture: {token.content || attribute(token, "src")}</OutsideLink>
      );
    default:
      return token.content;
  }
}

function listItem(tokens: readonly Token[]): ReactNode {
  const [first, ...rest] = tokens;
  const task = first?.type === "text" && TASK.exec(first.content);
  if (!task) return toElements(tokens);
  return (
    <>
      <span className="tick" role="img" aria-label={task[1] === " " ? "To do" : "Done"} />{" "}
      {first.content.slice(task[0].length)}
      {toElements(rest)}
    </>
  );
}

function attribute(token: Token, name: string): string {
  return String(token.attrGet(name) ?? "");
}

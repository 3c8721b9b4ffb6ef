import { isDeepStrictEqual } from "node:util";
import {
  findNodeAtLocation,
  getNodeValue,
  type JSONPath,
  type Node,
  type ParseError,
  parseTree,
  stripComments,
} from "jsonc-parser";
import { ConfigError } from "./config-file.js";

// jsonc-parser's own `modify` reformats the lines around an edit, so these functions splice the text themselves.

/** The value at `path` of JSON that may hold comments, or undefined. */
export function readJson(text: string, path: JSONPath): unknown {
  const root = parse(text);
  const node = root && findNodeAtLocation(root, path);
  return node && plainValue(node);
}

/** Sets the value at `path`, creates missing parents, and keeps all other text. An index past the end appends. */
export function setJson(text: string, path: JSONPath, value: unknown): string {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  let node = parse(text);
  if (!node) return setJson(`${text}${/(^|\n)$/.test(text) ? "" : newline}{}${newline}`, path, value);

  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const write = (what: unknown, indent: string): string =>
    JSON.stringify(what, null, unit).replaceAll("\n", `${newline}${indent}`);

  for (const [depth, step] of path.entries()) {
    const kind = typeof step === "number" ? "array" : "object";
    if (node.type !== kind) {
      const name = path.slice(0, depth).join(".") || "the file";
      throw new ConfigError(`${name} is not a JSON ${kind}`, text, node.offset);
    }
    const duplicate = node.children?.filter(({ children }) => kind === "object" && children?.[0]?.value === step)[1];
    if (duplicate) throw new ConfigError(`${step} is there twice`, text, duplicate.offset);
    const child = findNodeAtLocation(node, [step]);
    if (!child) {
      const nested = path
        .slice(depth + 1)
        .reduceRight((inner, key) => (typeof key === "number" ? [inner] : { [key]: inner }), value);
      const label = kind === "object" ? `${JSON.stringify(step)}: ` : "";
      return append(text, node, newline, unit, (indent) => `${label}${write(nested, indent)}`);
    }
    node = child;
  }
  if (isDeepStrictEqual(plainValue(node), value)) return text;
  return `${text.slice(0, node.offset)}${write(value, indentAt(text, node))}${text.slice(node.offset + node.length)}`;
}

function append(text: string, parent: Node, newline: string, unit: string, member: (indent: string) => string): string {
  const last = parent.children?.at(-1);
  const start = last ? last.offset + last.length : parent.offset + 1;
  const close = parent.offset + parent.length - 1;
  // Comments after the last member stay beside it.
  const comments = text
    .slice(start, close)
    .replace(/[ \t]*$/, "")
    .replace(/(\r?\n\s*)?$/, "");
  const space = text.slice(start + comments.length, close);
  const comma = last && !stripComments(comments).includes(",") ? "," : "";
  const outer = indentAt(text, parent);
  const indent = last && indentAt(text, last) !== outer ? indentAt(text, last) : `${outer}${unit}`;
  const end = space.includes("\n") ? space : `${newline}${outer}${space}`;
  return `${text.slice(0, start)}${comma}${comments}${newline}${indent}${member(indent)}${end}${text.slice(close)}`;
}

function indentAt(text: string, { offset }: Node): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1, offset))?.[0] ?? "";
}

function parse(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) throw new ConfigError("this is not valid JSON", text, errors[0].offset);
  return root;
}

/** `getNodeValue` returns objects with no prototype, which compare unequal to plain objects. */
function plainValue(node: Node): unknown {
  return structuredClone(getNodeValue(node));
}

import { isDeepStrictEqual } from "node:util";
import { type AST, getStaticTOMLValue, ParseError, parseTOML } from "toml-eslint-parser";
import { ConfigError } from "./config-file.js";

type Path = readonly string[];
type Table = AST.TOMLTopLevelTable | AST.TOMLTable | AST.TOMLInlineTable;

/** A table or a key of the document, with its full path. */
type Placed<Node> = Readonly<{ path: Path; node: Node }>;

interface Outline {
  readonly tables: Placed<Table>[];
  readonly keys: Placed<AST.TOMLKeyValue>[];
}

/** Undefined if the key is not set. */
export function readToml(text: string, key: Path): unknown {
  const value = outline(text).keys.find(({ path }) => isDeepStrictEqual(path, key))?.node.value;
  return value && getStaticTOMLValue(value);
}

/**
 * Sets one key of a table, however the table is written (a header, dotted keys, or inline), and keeps every other
 * character. The names must be bare keys.
 */
export function setToml(text: string, table: Path, key: string, value: string | boolean | readonly string[]): string {
  const { tables, keys } = outline(text);
  const scalar = (one: string | boolean): string => (typeof one === "string" ? tomlString(one) : String(one));
  const written = typeof value === "object" ? `[${value.map(scalar).join(", ")}]` : scalar(value);
  const existing = keys.find(({ path }) => isDeepStrictEqual(path, [...table, key]))?.node.value;
  if (existing)
    return isDeepStrictEqual(getStaticTOMLValue(existing), value) ? text : splice(text, existing.range, written);

  const blocker =
    keys.find(({ path, node }) => startsWith(table, path) && node.value.type !== "TOMLInlineTable") ??
    tables.find(({ path, node }) => "kind" in node && node.kind === "array" && startsWith(table, path.slice(0, -1)));
  if (blocker) throw new ConfigError(`this keeps ${table.join(".")} from being a table`, text, blocker.node.range[0]);

  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const lastMember = (holder: Table): AST.TOMLKeyValue | undefined =>
    keys.findLast(({ path, node }) => node.parent === holder && startsWith(path, table))?.node;
  const holder = tables.findLast(
    ({ path, node }) =>
      startsWith(table, path) && (path.length === table.length || node.type === "TOMLInlineTable" || lastMember(node)),
  );
  if (!holder) {
    const gap = text === "" ? "" : text.endsWith("\n") ? newline : `${newline}${newline}`;
    return checked(`${text}${gap}[${table.join(".")}]${newline}${key} = ${written}${newline}`);
  }

  const member = `${[...table, key].slice(holder.path.length).join(".")} = ${written}`;
  if (holder.node.type === "TOMLInlineTable") {
    const last = holder.node.body.at(-1);
    const at = last ? last.range[1] : holder.node.range[0] + 1;
    return checked(splice(text, [at, at], last ? `, ${member}` : member));
  }
  const at = lineEnd(text, (lastMember(holder.node) ?? holder.node).range[1]);
  return checked(splice(text, [at, at], `${newline}${member}`));
}

/** Removes the key or table at `path`, with all that is under it. */
export function removeToml(text: string, path: Path): string {
  const { tables, keys } = outline(text);
  const node = [...tables.filter(({ node }) => node.type === "TOMLTable"), ...keys].find((placed) =>
    startsWith(placed.path, path),
  )?.node;
  if (!node) return text;
  let [start, end] = node.range;
  if (node.parent.type === "TOMLInlineTable") {
    const siblings: readonly AST.TOMLNode[] = node.parent.body;
    const [before, after] = [siblings[siblings.indexOf(node) - 1], siblings[siblings.indexOf(node) + 1]];
    [start, end] = after ? [start, after.range[0]] : [before?.range[1] ?? start, end];
  } else {
    end += /^[ \t]*\r?\n/.exec(text.slice(end))?.[0].length ?? 0;
  }
  return removeToml(splice(text, [start, end], ""), path);
}

function outline(text: string): Outline {
  const found: Outline = { tables: [], keys: [] };
  const visit = (table: Table, path: Path): void => {
    found.tables.push({ path, node: table });
    for (const node of table.body) {
      if (node.type === "TOMLTable") {
        visit(node, node.resolvedKey.map(String));
        continue;
      }
      const keyPath = [...path, ...getStaticTOMLValue(node.key)];
      found.keys.push({ path: keyPath, node });
      if (node.value.type === "TOMLInlineTable") visit(node.value, keyPath);
    }
  };
  try {
    visit(parseTOML(text, { tomlVersion: "1.1" }).body[0], []);
  } catch (error) {
    throw error instanceof ParseError
      ? new ConfigError("this is not valid TOML", text, Math.min(error.index, text.trimEnd().length))
      : error;
  }
  return found;
}

/** Throws if an edit has made the TOML invalid. */
function checked(text: string): string {
  outline(text);
  return text;
}

function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((part, index) => path[index] === part);
}

function lineEnd(text: string, from: number): number {
  return from + text.slice(from).search(/\r?\n|$/);
}

function splice(text: string, [start, end]: readonly [number, number], replacement: string): string {
  return `${text.slice(0, start)}${replacement}${text.slice(end)}`;
}

/** A TOML basic string is a JSON string, except that DEL must be escaped. */
function tomlString(value: string): string {
  return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
}

import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from "yaml";
import type { core, ZodType } from "zod";
import { quote, Refusal } from "../../contracts/refusal.js";
import { decodeText, NotTextError } from "./text-decoder.js";

/**
 * Parses YAML or JSON and validates it against `schema`. An empty file counts as `{}`. An error names the file, the
 * line and the key.
 *
 * @param revise Changes the document before it becomes a value.
 */
export function parseYamlFile<Value>(
  fileName: string,
  bytes: Uint8Array,
  schema: ZodType<Value>,
  revise?: (document: Document) => void,
): Value {
  const lineCounter = new LineCounter();
  const refusal = (problem: string, offset?: number): Refusal => {
    const place = offset === undefined ? fileName : `${fileName}, line ${lineCounter.linePos(offset).line}`;
    return new Refusal("invalid_argument", `${place}: ${problem}.`, { file: fileName });
  };

  let document: Document;
  let value: unknown;
  try {
    document = parseDocument(decodeText(bytes).replace(/\r(?!\n)/g, "\n"), { lineCounter, prettyErrors: false });
    const [error] = document.errors;
    if (error) throw refusal(`this is not valid YAML or JSON (${error.message})`, error.pos[0]);
    revise?.(document);
    value = document.toJS() ?? {};
  } catch (error) {
    // `yaml` reports an alias that is unknown, or that expands without bound, as a ReferenceError.
    throw error instanceof NotTextError || error instanceof ReferenceError ? refusal(error.message) : error;
  }

  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const issues = result.error.issues;
  // A misspelled key also causes a "missing key" error, but the misspelling is the more useful one to report.
  const issue = (issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0]) as core.$ZodIssue;
  if (issue.code === "unrecognized_keys") {
    const key = issue.keys[0] ?? "";
    throw refusal(`the key ${quote(key)} is unknown: correct or remove it`, keyOffset(document, issue.path, key));
  }
  throw refusal(`${issue.path.join(".") || "the file"}: ${issue.message}`, valueOffset(document, issue.path));
}

function keyOffset(document: Document, path: readonly PropertyKey[], key: string): number {
  const map = document.getIn(path, true);
  const pair = isMap(map) ? map.items.find((item) => isScalar(item.key) && String(item.key.value) === key) : undefined;
  return (isNode(pair?.key) ? pair.key.range?.[0] : undefined) ?? valueOffset(document, path);
}

/** Returns the offset of the value at `path` or, if that is missing, of its nearest ancestor. */
function valueOffset(document: Document, path: readonly PropertyKey[]): number {
  const node = document.getIn(path, true);
  if (isNode(node) && node.range) return node.range[0];
  return path.length === 0 ? 0 : valueOffset(document, path.slice(0, -1));
}

import { isNumber } from "lossless-json";
import { type Document, visit } from "yaml";
import { z } from "zod";
import { ExactNumber, isJsonObject, isNestedTooDeep, MAX_JSON_DEPTH } from "../../../../libs/contracts/json-text.js";
import { readTimeOrDate } from "../../../../libs/domain/issues/read-time.js";
import { EMPTY_ID, readQualified } from "../../model/endpoints.js";
import type { Dependency, Kind, Label } from "../../model/item.js";
import { reservedKeys } from "../../model/metadata.js";
import { origins } from "../../model/origins.js";

/** A number with its original spelling. YAML parses `007` and `1.10` as numbers, but an id or title needs the text. */
class YamlNumber extends ExactNumber {
  constructor(
    readonly spelling: string,
    value: number,
  ) {
    super(isNumber(spelling) ? spelling : Number.isFinite(value) ? String(value) : JSON.stringify(spelling));
  }
}

/** Replaces each number in a document with a `YamlNumber`, so that no digit is lost. */
export function keepNumberSpelling(document: Document): void {
  visit(document, {
    Scalar(key, node) {
      if (typeof node.value !== "number") return;
      const spelling = node.source ?? String(node.value);
      node.value = key === "key" ? spelling : new YamlNumber(spelling, node.value);
    },
  });
}

const asText = (value: unknown): unknown =>
  value instanceof YamlNumber ? value.spelling : typeof value === "boolean" ? String(value) : value;
const text = z.preprocess(asText, z.string("give a text"));
const nonBlank = (advice: string): z.ZodType<string> => text.refine((given) => given.trim() !== "", advice);

const time = text.transform(readTimeOrDate).pipe(z.string("give a date, or an RFC 3339 time"));

const PRIORITIES: Readonly<Record<string, string>> = { none: "", urgent: "0", high: "1", medium: "2", low: "3" };

const labelName = nonBlank("give the label a name");
const label = z.preprocess(
  (given) => (isJsonObject(given) ? given : { name: given }),
  z
    .object({ id: text.nullish(), name: labelName, color: text.nullish() })
    .transform(({ id, name, color }): Label => ({ id: id ?? name, name, color: color ?? "" })),
);

const kinds = z.enum(["task", "project"], "give task or project");

function dependency(source: string, ownKind: Kind): z.ZodType<Dependency> {
  const long = z.strictObject({
    id: nonBlank(EMPTY_ID),
    // `task` and `project` are accepted too, because in metadata `kind` means what `item` means here.
    kind: z.enum(["blocks", "related", "task", "project"], "give blocks or related").default("blocks"),
    item: kinds.optional(),
  });
  return z.unknown().transform((given, context): Dependency => {
    const isBare = !isJsonObject(given);
    const { data, error } = long.safeParse(isBare ? { id: given } : given);
    for (const issue of error?.issues ?? []) context.addIssue({ ...issue, path: isBare ? [] : issue.path });
    if (!data) return z.NEVER;
    const kind = data.item ?? kinds.safeParse(data.kind).data ?? ownKind;
    const to = isBare ? { source, kind, id: data.id } : readQualified(data.id, kind, source);
    if (typeof to !== "string") return { to, kind: data.kind === "related" ? "related" : "blocks" };
    context.addIssue(to);
    return z.NEVER;
  });
}

const json = z
  .unknown()
  .refine((value) => !isNestedTooDeep(value), `it is nested over ${MAX_JSON_DEPTH} deep: flatten it`);

/** Returns the schema of a file's front matter. A key without a value counts as absent, and unknown keys are kept. */
export function frontMatter(source: string, kind: Kind) {
  const reserved = reservedKeys({ source, nativeAdvice: () => "list it under depends_on" });
  const metadata = json.transform((value, context) => {
    const { data, error } = reserved.safeParse(isJsonObject(value) ? value : {});
    for (const issue of error?.issues ?? []) context.addIssue({ ...issue });
    return data ? { ...data, value } : z.NEVER;
  });
  const keys = {
    title: text.nullish(),
    status: text.nullish(),
    priority: text
      .transform((word) => Object.entries(PRIORITIES).find(([known]) => known === word.toLowerCase())?.[1])
      .pipe(z.string(`give one of ${Object.keys(PRIORITIES).join(", ")}`))
      .nullish(),
    labels: z.array(label, "give a list").nullish(),
    project: text.nullish(),
    depends_on: z.array(dependency(source, kind), "give a list").nullish(),
    // This is Backlog.md's name for `depends_on`.
    dependencies: z.array(dependency(source, kind), "give a list").nullish(),
    metadata: metadata.nullish(),
    repositories: origins.nullish(),
    url: text.nullish(),
    created_at: time.nullish(),
    updated_at: time.nullish(),
  };
  return z.object(keys, "write the front matter as lines of `key: value`").catchall(json);
}

export type FrontMatterShape = ReturnType<typeof frontMatter>;

import { z } from "zod";
import {
  BODY_LIMITS,
  compactJson,
  isJsonObject,
  MAX_JSON_DEPTH,
  parseJson,
} from "../../../libs/contracts/json-text.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { endpoint } from "./endpoints.js";
import { ItemFault } from "./fault.js";
import { splitFooter } from "./footer.js";
import type { Dependency, Item, Ref } from "./item.js";
import { origins } from "./origins.js";

interface MetadataOptions {
  readonly source: string;
  /** Says how to add a dependency on `target` in the source itself. Returns undefined if the source has no way to. */
  nativeAdvice?(target: Ref): string | undefined;
  /** The dependencies that the source itself records. */
  readonly native?: readonly Dependency[];
  /** The item's repository, unless the metadata lists others. */
  readonly origin?: string;
}

type MetadataFields = Pick<Item, "metadata" | "repositories" | "depends_on">;
type ReservedKeys = { repositories: string[] | undefined; depends_on: Dependency[] };

/** The schema of the metadata keys that onetaskgraph reserves. The keys also stay in the metadata. */
export function reservedKeys({ source, nativeAdvice }: MetadataOptions): z.ZodType<ReservedKeys> {
  const recorded = endpoint(source).superRefine((to, context) => {
    const way = to.source === source ? nativeAdvice?.(to) : undefined;
    if (way) context.addIssue(`the ${to.kind} ${quote(to.id)} is in this same source: remove the entry, and ${way}`);
  });
  return z
    .object({
      "onetaskgraph.repositories": origins.optional(),
      "onetaskgraph.depends_on": z.array(recorded, "give a list of endpoints").default([]),
    })
    .transform((keys) => ({
      repositories: keys["onetaskgraph.repositories"],
      depends_on: keys["onetaskgraph.depends_on"].map((to): Dependency => ({ to, kind: "blocks" })),
    }));
}

/** Parses an item's metadata, which is JSON text or empty. */
export function readMetadata(json: string, options: MetadataOptions): MetadataFields {
  const { native = [], origin } = options;
  const value = json === "" ? {} : parseMetadata(json);
  const { data, error } = reservedKeys(options).safeParse(isJsonObject(value) ? value : {});
  if (!data) throw new ItemFault(error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`)[0]);
  const repositories = data.repositories ?? (origin ? [origin] : []);
  return { metadata: compactJson(json), repositories, depends_on: [...native, ...data.depends_on] };
}

/** Parses the text of an issue or a project, which may end with a block of metadata. */
export function readBody(body: string | null, options: MetadataOptions): MetadataFields & { content: string } {
  const { content, json } = splitFooter(body);
  return { content, ...readMetadata(json, options) };
}

function parseMetadata(json: string): unknown {
  try {
    return parseJson(json, BODY_LIMITS);
  } catch (cause) {
    const isDeep = cause instanceof Refusal && cause.reason === "too_large";
    const problem = isDeep
      ? `is nested over ${MAX_JSON_DEPTH} deep, or holds too many values: trim it`
      : "is not valid JSON: correct it";
    throw new ItemFault(`its metadata ${problem}`, { cause });
  }
}

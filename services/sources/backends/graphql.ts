import { z } from "zod";
import { quote } from "../../../libs/contracts/refusal.js";
import type { Credential } from "../../../libs/server/forge-api/credential.js";
import { ForgeError } from "../../../libs/server/forge-api/forge-error.js";
import { ForgeHttp } from "../../../libs/server/forge-api/forge-http.js";
import { parseResponse } from "../../../libs/server/forge-api/forge-response.js";
import { askedPauseMs } from "../../../libs/server/forge-api/rate-limit.js";
import { SourceError } from "./backend.js";

/** Sends one operation, and returns its data parsed with `shape`. A mutation whose result is unused needs no shape. */
export type Graphql = <Data>(
  query: string,
  variables: object,
  shape?: z.ZodType<Data>,
  options?: QueryOptions,
) => Promise<Data>;

interface QueryOptions {
  /** True if an id that GitHub does not know gives null, and is no error. */
  readonly allowsMissing: boolean;
}

export interface Connection<Node> {
  readonly nodes: Node[];
  readonly pageInfo: { readonly hasNextPage: boolean; readonly endCursor: string | null };
}

export const PAGE_INFO = "pageInfo { hasNextPage endCursor }";

const RATE_LIMIT_PAUSE_MS = 5 * 60_000;

/** The fields that GitHub and Linear give to every issue, milestone and project. */
export const commonFields = { url: z.string(), createdAt: z.string(), updatedAt: z.string() };

const envelope = z.object({
  data: z.unknown().optional(),
  errors: z
    .object({
      message: z.string(),
      type: z.string().optional(),
      extensions: z.object({ code: z.string().optional() }).optional(),
    })
    .array()
    .nullish(),
});

export function connection<Node>(node: z.ZodType<Node>): z.ZodType<Connection<Node>> {
  return z.object({
    nodes: node.array(),
    pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
  });
}

/** A response with errors is never used, even if it has data, because the items that it lacks would look deleted. */
export function graphqlClient(base: string, credential: Credential, signal: AbortSignal): Graphql {
  const http = new ForgeHttp({ base, credential, signal });
  return async (query, variables, shape, options) => {
    const response = await http.send("/graphql", { method: "POST", body: { query, variables } });
    const { data, errors } = parseResponse("/graphql", response, envelope);
    if (errors?.some(({ type, extensions }) => /^RATE_?LIMIT/.test(type ?? extensions?.code ?? ""))) {
      const pauseMs = askedPauseMs(response.headers) ?? RATE_LIMIT_PAUSE_MS;
      throw new ForgeError("rate_limited", "a query was over the limit", pauseMs);
    }
    const error = errors?.find(({ type }) => !(options?.allowsMissing && type === "NOT_FOUND"));
    if (error) {
      const secret = (await credential.authorization()).replace(/^Bearer /, "");
      throw new SourceError(`the server answered ${quote(error.message.replaceAll(secret, "…"))}`);
    }
    const parsed = (shape ?? z.any()).safeParse(data);
    if (parsed.success) return parsed.data;
    const path = parsed.error.issues[0]?.path.join(".") || "data";
    throw new SourceError(`the server's answer has no usable ${path}: check the source's settings and its token`);
  };
}

/** Yields each page's nodes, with the cursor of the page after it. */
export async function* pagesOf<Node>(
  fetchPage: (after: string | null) => Promise<Connection<Node>>,
  start: string | null = null,
): AsyncGenerator<{ nodes: Node[]; cursor: string | undefined }> {
  for (let after = start; ; ) {
    const { nodes, pageInfo } = await fetchPage(after);
    yield { nodes, cursor: pageInfo.endCursor ?? undefined };
    if (!pageInfo.hasNextPage) return;
    if (!pageInfo.endCursor || pageInfo.endCursor === after) throw new SourceError("the server's pages do not advance");
    after = pageInfo.endCursor;
  }
}

export async function allNodes<Node>(...paging: Parameters<typeof pagesOf<Node>>): Promise<Node[]> {
  const all: Node[] = [];
  for await (const { nodes } of pagesOf(...paging)) all.push(...nodes);
  return all;
}

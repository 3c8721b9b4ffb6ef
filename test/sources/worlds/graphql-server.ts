import type { GraphQLSchema } from "graphql";
import { expect, onTestFinished } from "vitest";
import type { Json } from "../../support/call.js";
import { type HttpReply, type HttpRequest, startHttp } from "../../support/http.js";
import { graphql } from "./schemas.js";

const PAGE_SIZE = 2;

export type GraphqlServer = Awaited<ReturnType<typeof startGraphql>>;

/** A list in pages of two, with each node's id as its cursor. `onPage` hears of each page's number, and may throw. */
export function paged(list: () => Json[], onPage = (_page: number) => {}, size = PAGE_SIZE) {
  return ({ after, first }: Json) => {
    const all = list();
    const start = after ? all.findIndex(({ id }) => id === after) + 1 : 0;
    onPage(Math.ceil(start / size) + 1);
    const nodes = all.slice(start, start + Math.min(first, size));
    return { nodes, pageInfo: { hasNextPage: start + nodes.length < all.length, endCursor: nodes.at(-1)?.id ?? null } };
  };
}

/** Runs each operation against the published schema. One that the schema does not allow fails the test. */
export async function startGraphql(schema: GraphQLSchema, path: string, authorization: string, rootValue: object) {
  const invalid: string[] = [];
  type Answer = ((request: HttpRequest) => HttpReply | undefined) | undefined;
  const state = {
    mutations: 0,
    /** The Authorization headers that are accepted. */
    valid: new Set([authorization]),
    /** May answer a request that needs no token. */
    signIn: undefined as Answer,
    instead: undefined as Answer,
  };
  const server = await startHttp(async (request) => {
    if (!state.valid.has(request.headers.authorization)) return state.signIn?.(request) ?? { status: 401 };
    const reply = state.instead?.(request);
    if (reply || request.url.pathname !== path) return reply ?? { status: 404 };
    const { query, variables } = JSON.parse(request.body);
    if (query.startsWith("mutation")) state.mutations += 1;
    const result = await graphql.graphql({ schema, source: query, variableValues: variables, rootValue });
    if (!("data" in result)) invalid.push(...result.errors.map(({ message }) => message));
    // GitHub puts an error's type beside its message.
    const errors = result.errors?.map((error) => ({ ...error.toJSON(), type: error.extensions.type }));
    return { json: { ...result, errors } };
  });
  onTestFinished(async () => {
    await server.stop();
    expect(invalid).toEqual([]);
  });
  return Object.assign(state, server);
}

/** Counts pages for `paged`, and fails the third while it is broken. */
export function faultyPages() {
  const asked: number[] = [];
  let isBroken = false;
  return {
    asked,
    onPage(page: number) {
      asked.push(page);
      if (isBroken && page === 3) throw new Error("Something went wrong");
    },
    async breakReads() {
      isBroken = true;
      return () => {
        isBroken = false;
      };
    },
  };
}

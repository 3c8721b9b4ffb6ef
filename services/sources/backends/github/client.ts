import { z } from "zod";
import type { ConfigOf } from "../../../../libs/server/config/sources.js";
import { type Credential, fixedCredential } from "../../../../libs/server/forge-api/credential.js";
import { githubApi } from "../../../../libs/server/forge-api/github-address.js";
import { GithubApp } from "../../../../libs/server/forge-api/github-app.js";
import type { BackendContext } from "../backend.js";
import { type Graphql, graphqlClient } from "../graphql.js";

/** The parts of the API that older versions of Enterprise Server lack. A query that names one is refused whole. */
export interface Features {
  readonly blockers: boolean;
  readonly subIssues: boolean;
  /** Whether a board can list its archived cards. */
  readonly archivedCards: boolean;
}

const FEATURES = `query {
  issue: __type(name: "Issue") { fields { name args { name } } }
  board: __type(name: "ProjectV2") { fields { name args { name } } }
}`;

const named = z.object({ name: z.string() });
const type = z.object({ fields: named.extend({ args: named.array() }).array() });

export function githubCredential(
  { url, app, token_env = "" }: ConfigOf<"github">,
  context: BackendContext,
): Credential {
  if (!app) return fixedCredential(`Bearer ${context.token(token_env)}`);
  return context.keep(() => new GithubApp({ url, signal: context.signal }, app, context.token(app.private_key_env)));
}

export function githubClient(config: ConfigOf<"github">, context: BackendContext): Graphql {
  return graphqlClient(githubApi(config.url).replace(/\/v3$/, ""), githubCredential(config, context), context.signal);
}

/** Asks Enterprise Server what its schema has. The answer is not kept, because the server may be upgraded. */
export async function readFeatures(graphql: Graphql, url: string): Promise<Features> {
  if (!githubApi(url).endsWith("/api/v3")) return { blockers: true, subIssues: true, archivedCards: true };
  const { issue, board } = await graphql(FEATURES, {}, z.object({ issue: type, board: type }));
  const has = (wanted: string): boolean => issue.fields.some(({ name }) => name === wanted);
  const itemArguments = board.fields.find(({ name }) => name === "items")?.args ?? [];
  return {
    blockers: has("blockedBy"),
    subIssues: has("parent") && has("subIssuesSummary"),
    archivedCards: itemArguments.some(({ name }) => name === "archivedStates"),
  };
}

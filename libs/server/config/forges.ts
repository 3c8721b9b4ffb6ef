import { z } from "zod";
import { accountName, httpUrl, interval, namedSection, variableName } from "../../common/files/config-values.js";
import { type GithubAppConfig, githubApp, hasOneCredential, ONE_CREDENTIAL } from "./apps.js";

const KINDS = ["github", "gitea", "forgejo", "gitlab"] as const;
const PUBLIC_ADDRESSES: Readonly<Record<string, string>> = {
  github: "https://github.com",
  gitlab: "https://gitlab.com",
};

export interface ForgeConfig {
  readonly kind: (typeof KINDS)[number];
  /** The forge's web address, without a trailing slash. */
  readonly url: string;
  /** Exactly one of `token_env` and `app` is set. */
  readonly token_env?: string | undefined;
  readonly app?: GithubAppConfig | undefined;
  /** If this is unset, webhooks are refused. */
  readonly webhook_secret_env?: string | undefined;
  /** Whether Muster polls the forge for notifications. */
  readonly poll: boolean;
  readonly poll_interval_ms: number;
  /** The account whose inbox gets the notifications that need a person. */
  readonly surface_to: string;
  /** Maps a repository's name on the forge, in lower case, to its name in Muster. */
  readonly repositories: ReadonlyMap<string, string>;
}

const PAIRS = "write each as `owner/name-on-the-forge: owner/name-in-muster`";
const repositories = z
  .record(
    z.string().regex(/^(?!(.*\/)?\.\.?(\/|$))[\w.-]+(\/[\w.-]+)+$/),
    z.string(PAIRS).regex(/^[^/]+\/[^/]+$/, PAIRS),
    PAIRS,
  )
  .transform((pairs) => Object.entries(pairs).map(([remote, own]) => [remote.toLowerCase(), own] as const))
  .refine((pairs) => pairs.length > 0, PAIRS)
  .refine(
    (pairs) => new Map(pairs).size === pairs.length,
    "a repository is listed twice, in different letter case: keep one",
  )
  .transform((pairs) => new Map(pairs));

const forge = z
  .strictObject({
    kind: z.enum(KINDS, `give one of ${KINDS.join(", ")}`).describe("The forge's software."),
    url: httpUrl.optional().describe("The forge's web address. Default: github.com or gitlab.com for those kinds."),
    token_env: variableName.optional().describe("The variable that holds the bot's token."),
    app: githubApp,
    webhook_secret_env: variableName
      .optional()
      .describe("The variable that holds the webhook's secret. Without it, webhooks are refused."),
    poll: z
      .boolean("give true or false")
      .default(true)
      .describe("Whether to poll for activity. Rechecks go on without it."),
    poll_interval: interval
      .prefault("60s")
      .describe("The time between polls and between rechecks. A forge may ask for longer."),
    surface_to: accountName
      .default("admin")
      .describe("The account whose inbox gets the notifications that need a person."),
    repositories: repositories.describe(
      "The repositories to watch, as a map from the forge's `owner/name` to Muster's.",
    ),
  })
  .refine(hasOneCredential, ONE_CREDENTIAL)
  .refine(({ kind, app }) => kind === "github" || !app, {
    path: ["app"],
    error: "only GitHub has Apps: give token_env",
  })
  .refine(({ kind, url }) => url ?? PUBLIC_ADDRESSES[kind], { path: ["url"], error: "give the forge's address" })
  .refine(({ poll, webhook_secret_env }) => poll || webhook_secret_env, {
    path: ["poll"],
    error: "with no polling and no webhook_secret_env no notification would arrive: set one of them",
  })
  .transform(
    ({ url, poll_interval, ...rest }): ForgeConfig => ({
      ...rest,
      url: (url ?? PUBLIC_ADDRESSES[rest.kind] ?? "").replace(/\/+$/, ""),
      poll_interval_ms: poll_interval,
    }),
  );

/** The section `forges` of the operator's configuration. */
export const forgesConfig = namedSection(forge);

import { z } from "zod";
import { httpUrl, interval, variableName } from "../../common/files/config-values.js";
import { githubApp, hasOneCredential, linearApp, ONE_CREDENTIAL } from "./apps.js";
import { CATEGORIES, type Category, readCategory } from "./source-categories.js";

export const SOURCE_NAME = /^[a-z0-9][a-z0-9-]{0,63}$/;

const pair = (advice: string): z.ZodString => z.string(advice).regex(/^(?!\.+\/)[\w.-]+\/(?!\.+$)[\w.-]+$/, advice);
const text = (advice: string): z.ZodString => z.string(advice).min(1, advice);
const address = httpUrl.transform((url) => url.replace(/\/+$/, "")).describe("The server's address.");

const category = z
  .string()
  .transform(readCategory)
  .pipe(z.custom<Category>(Boolean, `give one of ${CATEGORIES.join(", ")}`));

const shared = {
  repository: pair("give the Muster repository as owner/name").describe(
    "The Muster repository that gets the issues. Syncing starts once it exists.",
  ),
  write_back: z
    .boolean("give true or false")
    .default(false)
    .describe("Whether claims, closes and comments are written back to the source."),
  full_interval: interval.prefault("1h").describe("The time between syncs that read everything."),
  status_mapping: z
    .record(z.string(), category, "write each as `word: category`")
    .optional()
    .describe(
      "Maps the source's statuses to categories. For Markdown it replaces the default mapping, and for other kinds it adds to it.",
    ),
};
const pause = (defaultValue: string): z.ZodType<number> =>
  interval.prefault(defaultValue).describe("The time between syncs.");
const inFiles = {
  ...shared,
  interval: pause("5s"),
  delete_after: interval
    .prefault("5m")
    .describe("How long to keep an item after its subfolder, or its beads line, disappears without a tombstone."),
  path: text("give the path to read").describe("The folder or JSONL file, relative to the configuration file."),
};
const onServer = {
  ...shared,
  interval: pause("60s"),
  token_env: variableName.describe("The variable that holds the token."),
};
const optionalToken = variableName.optional().describe("The variable that holds the token.");
const repo = pair("give the repository there as owner/name").describe(
  "The repository on that server, as `owner/name`.",
);

const BOARD = "give the board as owner/number, such as acme/7";

const source = z.discriminatedUnion(
  "kind",
  [
    z.strictObject({ kind: z.literal("markdown"), ...inFiles }),
    z.strictObject({ kind: z.literal("beads"), ...inFiles }),
    z.strictObject({ kind: z.literal("gitea"), ...onServer, url: address, repo }),
    z
      .strictObject({
        kind: z.literal("github"),
        ...onServer,
        token_env: optionalToken,
        app: githubApp,
        url: address.prefault("https://github.com"),
        repo: repo.optional(),
        project: z
          .string(BOARD)
          .regex(/^[\w-]+\/\d{1,9}$/, BOARD)
          .optional()
          .describe("Instead of `repo`: a Projects v2 board, as `owner/number`."),
      })
      .refine(hasOneCredential, ONE_CREDENTIAL)
      .refine(({ repo, project }) => (repo === undefined) !== (project === undefined), {
        error: "give either repo, for a repository's issues, or project, for a board",
      }),
    z
      .strictObject({
        kind: z.literal("linear"),
        ...onServer,
        token_env: optionalToken,
        app: linearApp,
        url: address.prefault("https://api.linear.app"),
        team: text("give the team's key, such as ENG").describe("The team's key."),
      })
      .refine(hasOneCredential, ONE_CREDENTIAL),
  ],
  "give a kind: markdown, github, gitea, linear or beads",
);

export type SourceConfig = z.infer<typeof source>;
export type ConfigOf<Kind extends SourceConfig["kind"]> = Extract<SourceConfig, { kind: Kind }>;

/** The `sources` section of the configuration. Its names are stricter than others, since they appear in ids. */
export const sourcesConfig = z
  .record(z.string().regex(SOURCE_NAME), source, {
    error: ({ code }) =>
      code === "invalid_key"
        ? "name it with up to 64 lower-case letters, digits or dashes"
        : "write each source under a name of its own",
  })
  .nullish()
  .transform((entries) => entries ?? {});

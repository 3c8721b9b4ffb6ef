import { z } from "zod";
import { accountName, httpUrl, namedSection, variableName } from "../../common/files/config-values.js";

const KINDS = ["webhook", "ntfy", "slack"] as const;

const notifier = z
  .strictObject({
    kind: z.enum(KINDS, `give one of ${KINDS.join(", ")}`).describe("The format of a push."),
    account: accountName.default("admin").describe("The account whose inbox items are pushed."),
    url: httpUrl.optional().describe("The address. For `ntfy` it ends with the topic."),
    url_env: variableName.optional().describe("Instead of `url`: the variable that holds a secret address."),
    secret_env: variableName.optional().describe("The variable that holds a `webhook`'s signing secret."),
    token_env: variableName.optional().describe("The variable that holds a bearer token."),
  })
  .refine(({ url, url_env }) => !url !== !url_env, "give either url or url_env")
  .refine(({ kind, secret_env }) => (kind === "webhook") === Boolean(secret_env), {
    path: ["secret_env"],
    error: "a webhook needs one to sign with, and the other kinds take none",
  });

export type NotifierConfig = z.infer<typeof notifier>;

/** The section `notifiers` of the operator's configuration. */
export const notifiersConfig = namedSection(notifier);

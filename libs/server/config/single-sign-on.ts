import { z } from "zod";
import { DAY_MS, duration, httpUrl, variableName } from "../../common/files/config-values.js";
import { isLoopbackUrl } from "../../common/text/loopback.js";
import { ROLES } from "../../domain/access/roles.js";

const CLIENT_ID = "give the id that the provider shows, in quotes if it is a number";
const DOMAIN = "give a domain like example.com";
const PAIRS = `write each as \`owner/name: role\`, with one of ${ROLES.join(", ")}`;

const provider = z.strictObject({
  issuer: httpUrl
    .refine((url) => /^https:/i.test(url) || isLoopbackUrl(url), "give an https address, unless it is on this machine")
    .describe("The provider's issuer, exactly as its discovery document has it."),
  client_id: z.string(CLIENT_ID).min(1, CLIENT_ID).describe("Muster's client id at the provider."),
  client_secret_env: variableName.describe("The variable that holds the client's secret."),
  label: z.string().min(1).default("single sign-on").describe("The provider's name on the sign-in button."),
  allowed_domains: z
    .array(
      z
        .string(DOMAIN)
        .regex(/^[a-zA-Z0-9.-]+$/, DOMAIN)
        .toLowerCase(),
      "give a list, such as [example.com]",
    )
    .default([])
    .describe(
      "A verified address in one of these domains gets an account at its first sign-in. Subdomains do not count.",
    ),
  roles: z
    .record(z.string().regex(/^[^/]+\/[^/]+$/), z.enum(ROLES, PAIRS), PAIRS)
    .default({})
    .describe("The roles that such an account starts with, as a map from `owner/name` to a role."),
  session: duration("give a duration from 5m to 90d, such as 12h", 5 * 60_000, 90 * DAY_MS)
    .prefault("7d")
    .describe("How long a sign-in lasts. Muster does not ask the provider again in that time."),
});

export type SingleSignOnConfig = z.infer<typeof provider>;

/** The section `single_sign_on` of the operator's configuration. */
export const singleSignOnConfig = provider.optional();

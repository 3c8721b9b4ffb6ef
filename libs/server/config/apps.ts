/** The ways to sign in as an application, in place of a person's token. */
import { z } from "zod";
import { variableName } from "../../common/files/config-values.js";

const NUMBER = "give the number that GitHub shows";

export const githubApp = z
  .strictObject({
    id: z.int(NUMBER).positive(NUMBER).describe("The App's id."),
    installation_id: z.int(NUMBER).positive(NUMBER).describe("The number at the end of its installation's address."),
    private_key_env: variableName.describe("The variable that holds its private key, in PEM."),
  })
  .optional()
  .describe("Instead of `token_env`: a GitHub App.");

export type GithubAppConfig = NonNullable<z.infer<typeof githubApp>>;

export const linearApp = z
  .strictObject({
    client_id: z.string("give the application's client id").min(1).describe("The application's client id."),
    client_secret_env: variableName.describe("The variable that holds its client secret."),
  })
  .optional()
  .describe("Instead of `token_env`: an OAuth application of Linear, with client credentials switched on.");

export function hasOneCredential({ token_env, app }: { token_env?: string; app?: object }): boolean {
  return (token_env === undefined) !== (app === undefined);
}

export const ONE_CREDENTIAL = { path: ["token_env"], error: "give either token_env or app" };

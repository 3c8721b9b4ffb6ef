import { z } from "zod";
import type { ConfigOf } from "../../../../libs/server/config/sources.js";
import { type Credential, fixedCredential } from "../../../../libs/server/forge-api/credential.js";
import { ForgeError } from "../../../../libs/server/forge-api/forge-error.js";
import { ForgeHttp } from "../../../../libs/server/forge-api/forge-http.js";
import { type BackendContext, SourceError } from "../backend.js";

const granted = z.object({ access_token: z.string(), expires_in: z.number() });

/** Linear revokes an application's tokens when it asks for other scopes, so all sources ask for the same. */
const SCOPE = "read,write";

export function linearCredential(
  { url, app, token_env = "" }: ConfigOf<"linear">,
  context: BackendContext,
): Credential {
  if (!app) {
    const token = context.token(token_env);
    return fixedCredential(token.startsWith("lin_oauth_") ? `Bearer ${token}` : token);
  }
  const { client_id, client_secret_env } = app;
  const form = {
    grant_type: "client_credentials",
    scope: SCOPE,
    client_id,
    client_secret: context.token(client_secret_env),
  };
  const http = new ForgeHttp({ base: url, signal: context.signal });
  const askForToken = (): Promise<z.infer<typeof granted>> =>
    http.get("/oauth/token", granted, { method: "POST", body: new URLSearchParams(form) }).catch((error) => {
      if (!(error instanceof ForgeError && [400, 401].includes(error.status))) throw error;
      throw new SourceError(
        `Linear gave the application no token: check client_id and ${client_secret_env}, and that client credentials are switched on`,
      );
    });
  return context.keep(() => {
    let [token, renewAt] = ["", 0];
    return {
      async authorization() {
        if (Date.now() >= renewAt) {
          const { access_token, expires_in } = await askForToken();
          [token, renewAt] = [access_token, Date.now() + (expires_in * 1000) / 2];
        }
        return `Bearer ${token}`;
      },
      discard() {
        renewAt = 0;
      },
    };
  });
}

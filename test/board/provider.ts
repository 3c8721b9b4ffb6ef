import { generateKeyPairSync, type KeyObject, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import Provider from "oidc-provider";
import type { Json } from "../support/call.js";

export const CLIENT = { client_id: "muster", client_secret: "a secret/with+signs" };

/** How the provider misbehaves. */
export interface Faults {
  /** Replaces parameters of the redirect back to Muster. */
  redirect?: Record<string, string>;
  /** Replaces claims of the ID token, which is then signed again. */
  claims?: object;
  signsWithOtherKey?: boolean;
  /** Answers a code that it has seen before as it did the first time. */
  acceptsCodesTwice?: boolean;
}

const newKey = () => generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;

/** A real OpenID provider on loopback. Its sign-in page takes any user in `users`, without a password. */
export async function startProvider(redirectUri: string) {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const users = new Map<string, { email: string; email_verified: boolean }>();
  const state = { faults: {} as Faults };
  const key = newKey();
  const provider = new Provider(issuer, {
    clients: [{ ...CLIENT, redirect_uris: [redirectUri] }],
    jwks: { keys: [{ ...key.export({ format: "jwk" }), kid: "test" }] },
    cookies: { keys: ["test"] },
    claims: { email: ["email", "email_verified"] },
    pkce: { required: () => true },
    // The library's own pages load a font from the internet.
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, ...users.get(sub) }) }),
  });

  provider.use(async (context, next) => {
    if (!context.path.startsWith("/interaction/")) return next();
    const accountId = context.query.user;
    if (typeof accountId !== "string") {
      context.body = '<html lang="en"><form><label>User <input name="user"></label><button>Continue</button></form>';
      return;
    }
    const grant = new provider.Grant({ accountId, clientId: CLIENT.client_id });
    grant.addOIDCScope("openid email");
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    context.redirect(await provider.interactionResult(context.req, context.res, result));
  });

  let lastTokens: unknown;
  provider.use(async (context, next) => {
    const { redirect, claims, signsWithOtherKey, acceptsCodesTwice } = state.faults;
    if (context.path === "/token" && acceptsCodesTwice) {
      context.body = lastTokens;
      return;
    }
    await next();
    const location = context.response.get("location") ?? "";
    if (redirect && location.startsWith(redirectUri)) {
      const url = new URL(location);
      for (const [name, value] of Object.entries(redirect)) url.searchParams.set(name, value);
      context.set("location", url.href);
    }
    const body: Json = context.body;
    if (!body?.id_token) return;
    if (claims || signsWithOtherKey)
      body.id_token = signAgain(body.id_token, claims, signsWithOtherKey ? newKey() : key);
    lastTokens = body;
  });
  server.on("request", provider.callback());

  const stop = async () => {
    server.closeAllConnections();
    await once(server.close(), "close");
  };
  return { issuer, users, state, stop };
}

function signAgain(token: string, changes: object | undefined, key: KeyObject): string {
  const [header, payload = ""] = token.split(".");
  const claims = { ...JSON.parse(Buffer.from(payload, "base64url").toString()), ...changes };
  const signed = `${header}.${Buffer.from(JSON.stringify(claims)).toString("base64url")}`;
  return `${signed}.${sign("sha256", Buffer.from(signed), key).toString("base64url")}`;
}

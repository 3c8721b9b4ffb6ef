import type { FastifyInstance } from "fastify";
import { Refusal } from "../../../libs/contracts/refusal.js";
import type { AccessStore } from "../access/projection.js";
import { redeemCode } from "../sign-in/codes.js";
import { acceptInvitation, describeInvitation } from "../sign-in/invitations.js";
import { CALLBACK_PATH, type SingleSignOn } from "../sign-in/single-sign-on.js";
import { sendJson } from "./replies.js";

const MAX_CODE_BYTES = 1024;
/** Some providers' codes are several thousand characters long. */
const MAX_RESPONSE_BYTES = 16 * 1024;

/** Returns a text of the request's body. */
type Field = (name: string) => string;

/**
 * Serves the ways to a token, which need none themselves.
 *
 * The session is a bearer token and not a cookie. A browser would send a cookie with requests from other origins, and
 * on localhost to every other port too.
 */
export function registerSignIn(app: FastifyInstance, store: AccessStore, singleSignOn: SingleSignOn | undefined): void {
  const post = (path: string, bodyLimit: number, respond: (field: Field) => Promise<object> | object): void => {
    app.post<{ Body: Record<string, unknown> | null }>(path, { bodyLimit }, async ({ body }, reply) => {
      const response = await respond((name) => {
        const value = body?.[name];
        if (typeof value === "string") return value;
        throw new Refusal(
          "invalid_argument",
          `There is no sign-in ${name}: send {"${name}": "…"} as application/json.`,
        );
      });
      return sendJson(reply.header("cache-control", "no-store"), 200, response);
    });
  };
  const provider = (): SingleSignOn => {
    if (singleSignOn) return singleSignOn;
    throw new Refusal("not_found", "This server has no single sign-on: ask an administrator for an invitation.");
  };

  post("/sign-in", MAX_CODE_BYTES, (field) => redeemCode(store, field("code")));
  post("/sign-in/options", MAX_CODE_BYTES, () => ({
    single_sign_on: singleSignOn ? { label: singleSignOn.config.label, public_url: singleSignOn.publicUrl } : null,
  }));
  post("/sign-in/invitation", MAX_CODE_BYTES, (field) => describeInvitation(store.db, field("code")));
  post("/sign-in/invitation/accept", MAX_CODE_BYTES, (field) => acceptInvitation(store, field("code")));
  post("/sign-in/start", MAX_CODE_BYTES, () => provider().start());
  post("/sign-in/finish", MAX_RESPONSE_BYTES, (field) => provider().finish(field("secret"), field("response")));

  // Only the board has the secret that finishes the sign-in, so the provider's response is passed on to it.
  app.get(CALLBACK_PATH, ({ url }, reply) => {
    const response = url.slice(CALLBACK_PATH.length + 1);
    const headers = { "cache-control": "no-store", "referrer-policy": "no-referrer" };
    return reply.headers(headers).redirect(`${provider().publicUrl}/#${new URLSearchParams({ response })}`, 303);
  });
}

import { randomUUID } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import type { FastifyError, FastifyInstance } from "fastify";
import { CallContext, WebhookServiceDefinition } from "../../../libs/contracts/internal.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import type { Bus } from "../../../libs/server/bus/bus.js";
import type { RateLimit } from "../../../libs/server/runtime/settings.js";
import { countRefusal } from "../pipeline/call-metrics.js";
import { RateLimiter } from "../pipeline/rate-limiter.js";
import { sendJson } from "./replies.js";

const MAX_WEBHOOK_BYTES = 25 * 1024 * 1024;
const TIMEOUT_MS = 30_000;
/** The headers that forges use. Others, such as a proxy's credentials and cookies, are not forwarded. */
const FORWARDED_HEADER = /^(x-(hub|github|gitea|forgejo|gitlab)|webhook)-/;

/** Forwards webhooks to triage unparsed, because signatures cover the exact bytes. `app` must be its own scope. */
export function registerWebhooks(app: FastifyInstance, bus: Bus, rateLimit: RateLimit | undefined): void {
  if (rateLimit) limitSenders(app, new RateLimiter(rateLimit));
  const triage = bus.client("triage", WebhookServiceDefinition);
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
  app.setErrorHandler((error: FastifyError) => {
    if (error.code !== "FST_ERR_CTP_BODY_TOO_LARGE") throw error;
    throw new Refusal("too_large", "The delivery is over 25 MiB: turn polling on to receive such events.");
  });

  app.post<{ Params: { forge: string }; Body: Buffer | undefined }>(
    "/webhooks/:forge",
    { bodyLimit: MAX_WEBHOOK_BYTES },
    async ({ params, headers, body }, reply) => {
      const context = CallContext.fromPartial({ correlation_id: randomUUID(), timeout_ms: TIMEOUT_MS });
      const delivery = { forge: params.forge, headers: forwarded(headers), body };
      return sendJson(reply, 202, await triage.deliverWebhook(delivery, { context }));
    },
  );
}

/** Limits by IP address before the body is read, because a webhook can be authenticated only with its whole body. */
function limitSenders(app: FastifyInstance, limiter: RateLimiter): void {
  app.addHook("onRequest", async ({ ip }) => {
    try {
      limiter.spend(ip, performance.now());
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const message = `This address sends too many webhooks: try again in ${error.metadata.retry_after_seconds} s, or raise MUSTER_WEBHOOK_RATE_LIMIT.`;
      throw countRefusal(undefined, new Refusal(error.reason, message, error.metadata));
    }
  });
}

function forwarded(headers: IncomingHttpHeaders): Record<string, string> {
  const kept = Object.entries(headers).filter(([name]) => FORWARDED_HEADER.test(name));
  return Object.fromEntries(kept.map(([name, value]) => [name, String(value)]));
}

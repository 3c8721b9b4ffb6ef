import { isHttpUrl } from "../../../../libs/common/files/config-values.js";
import { clipEnd } from "../../../../libs/common/text/clip.js";
import type { InboxItem } from "../../../../libs/contracts/index.js";
import type { NotifierConfig } from "../../../../libs/server/config/notifiers.js";
import { outboundFetch, ProxyError } from "../../../../libs/server/outbound-fetch.js";
import { standardSignature } from "../../forge-clients/signatures.js";

/** A failed push. The message is a clause, and contains neither the notifier's URL nor a secret. */
export class PushError extends Error {
  override readonly name = "PushError";
}

const TIMEOUT_MS = 10_000;
/** ntfy limits a message to 4,096 bytes. */
const MAX_NTFY_LENGTH = 1_300;

/** Sends an item once, or throws a `PushError`. Retries reuse `id`, so that a receiver can recognize a duplicate. */
export async function sendPush(
  notifier: NotifierConfig,
  env: NodeJS.ProcessEnv,
  id: string,
  item: InboxItem,
): Promise<void> {
  const variable = (name: string): string => {
    const value = env[name]?.trim();
    if (!value) throw new PushError(`${name} is not set`);
    return value;
  };
  const { kind, url_env, secret_env, token_env } = notifier;
  const address = notifier.url ?? variable(url_env ?? "");
  if (!isHttpUrl(address)) throw new PushError(`${url_env} does not hold an address like https://host/path`);
  const message = MESSAGES[kind](address, item);
  const [body, timestamp] = [JSON.stringify(message.body), String(Math.floor(Date.now() / 1000))];
  const headers = {
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": timestamp,
    ...(secret_env && { "webhook-signature": standardSignature(variable(secret_env), id, timestamp, body) }),
    ...(token_env && { authorization: `Bearer ${variable(token_env)}` }),
  };
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const request = { method: "POST", headers, body, redirect: "manual", signal } as const;
  const response = await outboundFetch(message.url, request).catch((error) => {
    throw new PushError(error instanceof ProxyError ? error.message : "its address did not answer");
  });
  await response.body?.cancel().catch(() => {});
  if (!response.ok) throw new PushError(`its address answered with ${response.status}`);
}

const MESSAGES: Record<NotifierConfig["kind"], (url: string, item: InboxItem) => { url: string; body: unknown }> = {
  webhook: (url, item) => ({ url, body: { type: "inbox.item", timestamp: item.created_at, data: item } }),

  // A header cannot hold every title, so the message is sent as JSON, which ntfy accepts only at its root URL.
  ntfy: (address, { title, summary, repository, url: click }) => {
    const url = new URL(address);
    const parts = url.pathname.split("/").filter(Boolean);
    const topic = parts.pop();
    url.pathname = parts.join("/");
    const message = clipEnd(`${repository}: ${summary}`, MAX_NTFY_LENGTH);
    return { url: url.href, body: { topic, title, message, ...(click && { click }) } };
  },

  slack: (url, item) => {
    const lines = [item.title, `${item.repository}: ${item.summary}`, item.url].filter(Boolean);
    return { url, body: { text: escapeForSlack(lines.join("\n")) } };
  },
};

/** Without escaping, a title could ping a channel or disguise a link. */
function escapeForSlack(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

import { setTimeout as delay } from "node:timers/promises";
import { Refusal } from "../../libs/contracts/refusal.js";
import { callGateway, type Json } from "../support/call.js";
import { sendWebhook } from "../support/outside.js";
import type { Deployment } from "./deployment.js";
import { type Operation, WEBHOOK } from "./history.js";
import { PATIENCE_MS } from "./patience.js";
import type { Random } from "./random.js";

const WORTH_RETRYING = ["unavailable", "rate_limited"];
const RETRY_WAIT_MS = 2_000;

/** Sends a request to any gateway, again and again with the same `request_id`, until it is answered or refused. */
export class Caller {
  constructor(
    readonly deployment: Pick<Deployment, "gateways">,
    readonly token: string,
    readonly random: Random,
  ) {}

  /** @param firstWaitMs How long the first attempt may take. A short time makes a retry race with it. */
  async send(method: string, request: Json, firstWaitMs = PATIENCE_MS): Promise<Operation> {
    let attempts = 0;
    const sentAt = Date.now();
    const soFar = (): Operation => ({ method, request, attempts, sentAt, endedAt: Date.now() });
    let retryWaitMs = RETRY_WAIT_MS;
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await delay(this.random.between(50, 500))) {
      const gateways = this.deployment.gateways();
      if (gateways.length === 0) continue;
      const gateway = { http_url: this.random.pick(gateways), token: this.token };
      const signal = AbortSignal.timeout(attempts === 0 ? firstWaitMs : Math.max(firstWaitMs, retryWaitMs));
      attempts += 1;
      try {
        const answer = await (method === WEBHOOK
          ? sendWebhook(gateway.http_url, request, signal)
          : callGateway(gateway, method, request, { signal }));
        return { ...soFar(), answer };
      } catch (error) {
        // On a busy machine, clients that never wait longer would cancel each other's work for ever.
        if (signal.aborted) retryWaitMs *= 2;
        if (error instanceof Refusal && !WORTH_RETRYING.includes(error.reason)) {
          return { ...soFar(), refusal: { reason: error.reason, message: error.message } };
        }
      }
    }
    return soFar();
  }

  /** For a call that has to work. */
  async ask(method: string, request: Json): Promise<Json> {
    const { answer, refusal } = await this.send(method, request);
    if (!answer) throw new Error(`${method} failed: ${refusal?.message ?? "it was never answered"}`);
    return answer;
  }
}

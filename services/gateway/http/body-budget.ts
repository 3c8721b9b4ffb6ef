import { Transform } from "node:stream";
import type { FastifyInstance } from "fastify";
import type { Refusal } from "../../../libs/contracts/refusal.js";
import { ByteBudget } from "../pipeline/byte-budget.js";
import { countRefusal } from "../pipeline/call-metrics.js";

/**
 * Limits the total size of the request bodies in memory, for the routes of one scope. Refused requests do not count.
 *
 * @param counts Use "received" on routes without authentication, where a false `content-length` could block others.
 */
export function budgetBodies(app: FastifyInstance, counts: "announced" | "received"): void {
  const budget = new ByteBudget();
  app.addHook("preParsing", async ({ headers, routeOptions }, { raw }, body) => {
    if (raw.destroyed) return body;
    const reservation = budget.reserve();
    raw.once("close", reservation.release);
    const refusalOf = (bytes: number): Refusal | undefined => {
      try {
        // A body over the route's limit is left to Fastify's `too_large`, because `unavailable` would invite a retry.
        if (bytes <= routeOptions.bodyLimit) reservation.growTo(bytes);
        return undefined;
      } catch (refusal) {
        return countRefusal(undefined, refusal as Refusal);
      }
    };

    if (counts === "announced" && !headers["transfer-encoding"]) {
      const refusal = refusalOf(Number(headers["content-length"] ?? 0));
      if (refusal) throw refusal;
      return body;
    }
    let received = 0;
    const counted = new Transform({
      transform(chunk: Buffer, _encoding, done) {
        received += chunk.length;
        done(refusalOf(received), chunk);
      },
    });
    // Fastify stops reading a body that it has refused. The rest is discarded, so that the client gets the response.
    counted.on("error", () => {});
    raw.once("finish", () => body.unpipe(counted).resume());
    body.once("error", (error) => counted.destroy(error));
    return body.pipe(counted);
  });
}

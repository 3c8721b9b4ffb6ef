import { expect, test, vi } from "vitest";
import type { JsonClient } from "../../../libs/client/json-client.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { resultOfError } from "../model/run-result.js";
import { retryingClient } from "./retrying-client.js";

function limitedOnce(retry_after_seconds: string) {
  const refusal = new Refusal("rate_limited", "Limited.", { retry_after_seconds });
  const call = vi.fn().mockRejectedValueOnce(refusal).mockResolvedValue({ created: true });
  const client = retryingClient({ call } as JsonClient, 300_000);
  return { call, posted: client.call("ForgeService/PostComment", { text: "Done." }) };
}

test("a write is tried again when the rate limit says, and no sooner", async () => {
  const start = performance.now();
  expect(await limitedOnce("1").posted).toEqual({ created: true });
  // Without the limit, the first retry would come after a quarter of a second.
  expect(performance.now() - start).toBeGreaterThan(900);
});

test("a limit that outlasts the run's patience makes the job wait for it", async () => {
  const { call, posted } = limitedOnce("1800");
  const result = await posted.catch((error) => resultOfError(error, "default", String));
  expect(result).toMatchObject({ outcome: "rate_limited", retry_after: "1800000ms" });
  expect(call).toHaveBeenCalledOnce();
});

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { newFolder } from "../../../../test/support/folder.js";
import { runTurn } from "../run-turn.js";

/** A server on loopback that gives these answers in turn, and the last one from then on. */
async function serve(kind, ...answers) {
  const requests = [];
  const answerTo = (request) => {
    const answer = answers[requests.length - 1] ?? answers.at(-1);
    return typeof answer === "function" ? answer(request) : answer;
  };
  const events = [];
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, headers: request.headers, body: await json(request) });
    const { status = 200, body, cut, hang } = answerTo(requests.at(-1).body);
    if (hang) return;
    response.writeHead(status, { "retry-after": "0" });
    if (cut) response.write("{", () => response.destroy());
    else response.end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const folder = newFolder();
  const base_url = `http://127.0.0.1:${server.address().port}${kind === "openai" ? "/v1/" : ""}`;
  const env = { ANTHROPIC_API_KEY: "key-for-anthropic", OPENAI_API_KEY: "key-for-openai" };
  const ask = (turn = {}, settings = {}) =>
    runTurn(
      { kind, model: "m", base_url, ...settings },
      {
        task: "review",
        system: "Be fair",
        prompt: "First",
        session: "",
        cwd: folder,
        conversations: folder,
        env,
        onEvent: (event) => events.push(event),
        ...turn,
      },
    );
  return { ask, requests, events };
}

const message = (stop_reason = "end_turn", input = 5) => ({
  body: {
    type: "message",
    model: "m-1",
    content: [
      { type: "thinking", thinking: "Hm" },
      { type: "text", text: "Fi" },
      { type: "text", text: "ne" },
    ],
    stop_reason,
    usage: { input_tokens: input - 4, cache_read_input_tokens: 4, cache_creation_input_tokens: null, output_tokens: 2 },
  },
});
const completion = (finish_reason = "stop", input = 5) => ({
  body: {
    model: "m-1",
    choices: [{ message: { role: "assistant", content: "Fine" }, finish_reason }],
    usage: { prompt_tokens: input, prompt_tokens_details: { cached_tokens: 4 }, completion_tokens: 2 },
  },
});
const error = (status, text, code?) => ({ status, body: { type: "error", error: { message: text, code } } });

test("anthropic gets a cached system prompt and its key", async () => {
  const { ask, requests } = await serve("anthropic", message());
  await ask();
  expect(requests[0]).toMatchObject({
    url: "/v1/messages",
    headers: { "x-api-key": "key-for-anthropic", "anthropic-version": "2023-06-01" },
  });
  expect(requests[0].body).toEqual({
    model: "m",
    max_tokens: 16_000,
    system: [{ type: "text", text: "Be fair", cache_control: { type: "ephemeral" } }],
    messages: [{ role: "user", content: "First" }],
  });
});

test("openai gets a bearer key, and a local server needs none", async () => {
  const { ask, requests } = await serve("openai", completion());
  await ask();
  await ask({ env: {} });
  expect(requests.map(({ url, headers }) => [url, headers.authorization])).toEqual([
    ["/v1/chat/completions", "Bearer key-for-openai"],
    ["/v1/chat/completions", undefined],
  ]);
  expect(requests[0].body).toEqual({
    model: "m",
    messages: [
      { role: "system", content: "Be fair" },
      { role: "user", content: "First" },
    ],
  });
  await expect(ask({}, { api_key_env: "OTHER_KEY" })).rejects.toThrow("OTHER_KEY is not set");
});

describe.each([
  ["anthropic", message, ["max_tokens", "refusal", null]],
  ["openai", completion, ["length", "content_filter", null]],
])("%s", (kind, answer, unfinished) => {
  test("outlasts passing failures, and resumes its conversation", async () => {
    const { ask, requests, events } = await serve(kind, error(429, "Slow down"), error(529, "Overloaded"), answer());
    const reply = await ask();
    expect(reply).toMatchObject({ text: "Fine", model: "m-1" });
    expect(events).toEqual([
      { type: "usage", usage: { inputTokens: 5, cachedTokens: 4, outputTokens: 2 } },
      { type: "text", text: "Fine" },
    ]);
    await ask({ session: reply.session, prompt: "Second" });
    expect(requests[3].body.messages.slice(-3).map(({ content }) => content)).toEqual(["First", "Fine", "Second"]);
    await expect(ask({ session: "lost" })).rejects.toMatchObject({ kind: "failed" });
  });

  test.each([
    ...unfinished.map((reason) => [answer(reason), "cut_off", `stopped at ${reason}`, 1]),
    [error(429, "Slow down"), "rate_limited", "Slow down", 3],
    [error(429, "Pay up", "insufficient_quota"), "no_quota", "Pay up", 1],
    [error(401, `Bad key key-for-${kind}`), "no_access", "_API_KEY]", 1],
    [error(529, "Try later"), "unavailable", "Try later", 3],
    [error(200, "Overloaded"), "unavailable", "Overloaded", 3],
    [{ body: undefined }, "unavailable", "empty or cut short", 3],
    [error(400, "Too long", "context_length_exceeded"), "context_full", "Too long", 1],
    [error(400, "Unknown parameter"), "failed", "Unknown parameter", 1],
    [{ cut: true }, "unavailable", "no answer from", 3],
  ])("fails: case %#", async (given, failure, words, attempts) => {
    const { ask, requests } = await serve(kind, given);
    await expect(ask()).rejects.toMatchObject({
      reason: "runner_failed",
      kind: failure,
      message: expect.stringContaining(words),
    });
    expect(requests).toHaveLength(attempts);
  });

  /** A server that counts a token for every four bytes, and reads no more than its window holds. */
  const withWindow = (window) => (request) =>
    answer(undefined, Math.min(window, Math.ceil(JSON.stringify(request).length / 4)));
  const diffOf = (bytes) => "+  const total = price * count;\n".repeat(bytes / 32);

  test.each([
    [400_000, 2_050, "read only 2050 tokens"],
    [17_000, 4_096, "reads no more than 4096 tokens"],
    [400_000, 100_000 - 672, "reads no more than 99328 tokens"],
  ])("refuses an answer to %i bytes from a server that cuts them to %i tokens", async (bytes, window, words) => {
    const { ask } = await serve(kind, withWindow(window));
    await expect(ask({ prompt: diffOf(bytes) })).rejects.toMatchObject({
      kind: "context_full",
      message: expect.stringContaining(words),
    });
  });

  test("takes a whole prompt, also one that happens to have the size of a window", async () => {
    const { ask } = await serve(kind, withWindow(Infinity), answer(undefined, 4_096), answer(undefined, 4_296));
    expect((await ask({ prompt: diffOf(400_000) })).text).toBe("Fine");
    expect((await ask({ prompt: diffOf(16_000) })).text).toBe("Fine");
  });

  test("warns of a long prompt that the server did not count", async () => {
    const { ask, events } = await serve(kind, { body: { ...answer().body, usage: undefined } });
    await ask({ prompt: diffOf(16_000) });
    expect(events[0]).toMatchObject({ type: "warning", text: expect.stringContaining("counts no tokens") });
  });

  test("times out", async () => {
    const { ask } = await serve(kind, { hang: true });
    await expect(ask({}, { timeout: 100 })).rejects.toMatchObject({ kind: "timed_out" });
  });
});

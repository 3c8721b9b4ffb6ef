import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { parseJson, stringifyJson } from "../contracts/json-text.js";
import { NoServer } from "./connection.js";
import { createJsonClient } from "./json-client.js";

const answer = (status, body) => (response) => response.writeHead(status).end(body);
const refuse = (status, reason) => answer(status, JSON.stringify({ error: { reason, message: `No: ${reason}.` } }));
const hangUp = (response) => response.destroy();

/** A server that gives these replies in turn, and the last one from then on. */
async function serverWith(...replies) {
  const seen = [];
  const server = createServer(async (request, response) => {
    seen.push({ url: request.url, headers: request.headers, body: await text(request) });
    (replies[seen.length - 1] ?? replies.at(-1))(response);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  const connection = { url: `http://127.0.0.1:${server.address().port}`, token: "t0ken", actor: "агент 1" };
  return { seen, close, connection, client: createJsonClient(connection) };
}

test("a read carries the token and the actor, and no request id", async () => {
  const { client, seen } = await serverWith(answer(200, '{"total":1}'));
  expect(await client.call("TrackerService/ReadyWork", { limit: 1 })).toEqual({ total: 1 });
  expect(seen).toMatchObject([{ url: "/muster.v1.TrackerService/ReadyWork", body: '{"limit":1}' }]);
  expect(seen[0].headers.authorization).toBe("Bearer t0ken");
  expect(decodeURIComponent(seen[0].headers["muster-actor"])).toBe("агент 1");
});

test("a write keeps its request id through retries, and the next write has another", async () => {
  const { client, seen } = await serverWith(
    hangUp,
    refuse(503, "unavailable"),
    answer(502, "<html>"),
    answer(200, "{}"),
  );
  await client.call("TrackerService/CreateIssue", {});
  await client.call("TrackerService/CreateIssue", {});
  await client.call("TrackerService/CreateIssue", { request_id: "mine" });
  const ids = seen.map(({ body }) => JSON.parse(body).request_id);
  expect(ids.slice(1, 4)).toEqual([ids[0], ids[0], ids[0]]);
  expect(new Set(ids).size).toBe(3);
  expect(ids[5]).toBe("mine");
});

test("a refusal is thrown, and not retried", async () => {
  const { client, seen } = await serverWith(refuse(409, "issue_claimed"));
  await expect(client.call("TrackerService/ClaimWork", {})).rejects.toMatchObject({
    reason: "issue_claimed",
    message: "No: issue_claimed.",
  });
  expect(seen).toHaveLength(1);
});

test("retries end", async () => {
  const { client } = await serverWith(hangUp);
  await expect(client.call("TrackerService/CloseIssue", {})).rejects.toThrow("whether the change was made");
});

test("a stopped server is reported after one attempt", async () => {
  const { connection, close } = await serverWith(hangUp);
  close();
  let attempts = 0;
  const client = createJsonClient(() => {
    attempts++;
    return connection;
  });
  await expect(client.call("AccessService/GetCaller", {})).rejects.toThrow(NoServer);
  expect(attempts).toBe(1);
});

test.each([200, 404])("a page with the status %i is not taken for an answer", async (status) => {
  const { client } = await serverWith(answer(status, "<html>"));
  await expect(client.call("AccessService/GetCaller", {})).rejects.toThrow("is not a Muster gateway");
});

test("a signal ends a call that waits", async () => {
  const abort = new AbortController();
  const { client, seen } = await serverWith(() => abort.abort(new Error("enough")));
  await expect(client.call("EventService/ListEvents", {}, { signal: abort.signal })).rejects.toThrow("enough");
  expect(seen).toHaveLength(1);
});

test.each([
  '{"id":12345678901234567890,"small":1}',
  "9007199254740993",
  "[0.12345678901234567890123,1e400,-1E-400]",
  '{"isLosslessNumber":true,"__proto__":{"n":9007199254740993}}',
])("the metadata %s travels unchanged in both directions", async (metadata) => {
  const body = `{"issue":{"version":3,"metadata":${metadata}}}`;
  const { client, seen } = await serverWith(answer(200, body));
  const result = await client.call("TrackerService/UpdateIssue", { fields: { metadata: parseJson(metadata) } });
  expect(seen[0].body).toContain(`{"metadata":${metadata}}`);
  expect(stringifyJson(result)).toBe(body);
  expect(result.issue.version).toBe(3);
});

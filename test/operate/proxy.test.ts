import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { postSignIn } from "../../libs/client/json-client.js";
import { startCli } from "../cli/session.js";
import { newCheckout, PASS } from "../review/checkout.js";
import type { Json } from "../support/call.js";
import { newFolder } from "../support/folder.js";
import { sparePort } from "../support/ports.js";
import { startProxy } from "../support/proxy.js";
import { FREE_PORTS, useStack } from "../support/stack.js";

const stack = useStack();

/** Starts a JSON server that can be reached only through the proxy. */
async function behindProxy(answer: (path: string, url: string) => [status: number, body: object]) {
  const server = createServer((request, response) => {
    const [status, body] = answer(request.url, proxy.url);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const proxy = await startProxy(`http://127.0.0.1:${(server.address() as AddressInfo).port}`, newFolder());
  onTestFinished(proxy.stop);
  return proxy;
}

test("a runner reaches a model's API through HTTPS_PROXY, and says so if the proxy is the trouble", async () => {
  const replies = ["VERDICT: accepted", PASS];
  const proxy = await behindProxy(() => {
    const message = { role: "assistant", content: replies.shift() };
    return [200, { model: "m", choices: [{ message, finish_reason: "stop" }] }];
  });
  const runner = { kind: "openai", command: undefined, model: "m", base_url: `${proxy.url}/v1` };
  const checkout = await newCheckout(stack, { runner });
  await checkout.stage({ "src/a.ts": "two\n" });
  const reviewWith = (env: object) =>
    checkout.cli(["review", "--intent", "Change a"], { env: { ...proxy.env, ...env } });
  const failureWith = async (env: object) => {
    const { code, stdout, stderr } = await reviewWith(env);
    expect(code).not.toBe(0);
    expect(stdout + stderr).not.toContain("mistyped");
    return stdout + stderr;
  };
  const through = (address: string) => ({ HTTPS_PROXY: address, https_proxy: address });

  expect(await failureWith(through("team:mistyped@127.0.0.1"))).toContain("HTTPS_PROXY is not an address");
  const wrongPassword = proxy.env.HTTPS_PROXY.replace("secret", "mistyped");
  expect(await failureWith(through(wrongPassword))).toContain("the proxy in HTTPS_PROXY refused");
  expect(await failureWith({ NO_PROXY: "127.0.0.1", no_proxy: "127.0.0.1" })).toContain("no answer from");
  const { code, stderr } = await reviewWith({});
  expect(code, stderr).toBe(0);
});

test("the gateway reaches the provider of single sign-on through HTTPS_PROXY", async () => {
  const proxy = await behindProxy((path, issuer) =>
    path === "/token"
      ? [400, { error: "invalid_grant" }]
      : [200, { issuer, authorization_endpoint: `${issuer}/auth`, token_endpoint: `${issuer}/token` }],
  );
  const single_sign_on = { issuer: proxy.url, client_id: "muster", client_secret_env: "SSO_SECRET" };
  const cwd = newFolder({ "config.yaml": stringify({ single_sign_on }) });
  const port = await sparePort();
  const url = `http://127.0.0.1:${port}`;
  const gateway = {
    MUSTER_HOME: cwd,
    MUSTER_DATABASE_URL: stack.databaseUrl("gateway"),
    MUSTER_NATS_URL: stack.natsUrl,
    MUSTER_HTTP_PORT: String(port),
    MUSTER_PUBLIC_URL: url,
    SSO_SECRET: "secret",
  };
  // Node reads its extra certificates only when it starts, so this needs a process of its own.
  await startCli(["serve", "gateway"], { cwd, env: { ...FREE_PORTS, ...gateway, ...proxy.env } });
  await expect.poll(() => postSignIn(url, "/options", {}), { timeout: 90_000 }).toBeDefined();

  const started: Json = await postSignIn(url, "/start", {});
  expect(started.url).toContain(`${proxy.url}/auth?`);
  const response = `code=used&state=${new URL(started.url).searchParams.get("state")}`;
  await expect(postSignIn(url, "/finish", { secret: started.secret, response })).rejects.toThrow("invalid_grant");
});

import { expect, test } from "vitest";
import { parseCheckoutSettings } from "./checkout-settings.js";

const read = (value: string) =>
  parseCheckoutSettings("muster.yaml", Buffer.from(`worker:\n  sandbox: ${value}\n`)).worker.sandbox;

test("true means no more than the defaults, and false is kept apart from no setting", () => {
  expect([read("true"), read("false")]).toEqual([{ read: [], write: [], network: [] }, false]);
  const network = ["packages.example.com", "*.example.com:8443", "10.0.0.5", "localhost:5432", "[::1]:5432"];
  expect(read(JSON.stringify({ write: ["~/.npm"], network }))).toEqual({ read: [], write: ["~/.npm"], network });
});

test.each([
  ["{ network: [https://example.com] }", "no scheme or path"],
  ['{ network: ["example.com:70000"] }', "no scheme or path"],
  ["{ network: [localhost] }", "give a port"],
  ['{ network: ["127.0.0.1:80"] }', "give a port"],
  ['{ network: ["localhost:3128"] }', "give a port"],
  ["{ read: ~/data }", "lists under read, write and network"],
  ["{ hosts: [example.com] }", "hosts"],
  ["always", "write true, false"],
])("%s is refused", (value, advice) => expect(() => read(value)).toThrow(advice));

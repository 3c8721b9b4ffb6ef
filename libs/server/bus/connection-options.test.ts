import { expect, test } from "vitest";
import { connectionOptions } from "./connection-options.js";

const check = (url: string, subjectaltname: string) =>
  connectionOptions(url).tls.checkServerIdentity("localhost", { subject: {}, subjectaltname });

test("one tls:// among the addresses demands TLS of all", () => {
  expect(connectionOptions("nats://a.test,nats://b.test").tls).toBeUndefined();
  expect(connectionOptions("nats://a.test, tls://b.test").tls).toBeDefined();
});

test("a certificate must be for one of the addresses", () => {
  expect(check("tls://a.test,tls://b.test", "DNS:b.test")).toBeUndefined();
  expect(check("tls://192.0.2.1:4222", "IP Address:192.0.2.1")).toBeUndefined();
  expect(check("tls://a.test,tls://b.test", "DNS:c.test")).toMatchObject({ code: "ERR_TLS_CERT_ALTNAME_INVALID" });
  expect(check("tls://192.0.2.1:4222", "DNS:localhost")).toMatchObject({ code: "ERR_TLS_CERT_ALTNAME_INVALID" });
});

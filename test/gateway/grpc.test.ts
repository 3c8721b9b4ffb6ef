import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { status } from "@grpc/grpc-js";
import { describe, expect, test } from "vitest";
import { createClient, Refusal } from "../../libs/client/index.js";
import {
  ServerReflectionRequest,
  ServerReflectionResponse,
} from "../../libs/contracts/generated/grpc/reflection/v1/reflection.js";
import { PUBLIC_SERVICES } from "../../libs/contracts/methods.js";
import { findGrpcurl } from "../support/grpcurl.js";
import { useStack } from "../support/stack.js";
import { grpcCall, grpcClient } from "./support.js";

const stack = useStack({ services: [] });
const program = await findGrpcurl();

describe.skipIf(!program)("grpcurl", () => {
  const grpcurl = async (flags, ...words) =>
    (await promisify(execFile)(program, ["-plaintext", ...flags, stack.local.grpc_address, ...words])).stdout;
  const signed = (json) => ["-H", `authorization: Bearer ${stack.local.token}`, "-d", JSON.stringify(json)];

  test("lists and describes the API, with no token and no proto file", async () => {
    const listed = (await grpcurl([], "list")).split("\n");
    expect(listed).toEqual(expect.arrayContaining(PUBLIC_SERVICES.map(({ typeName }) => typeName)));
    expect(listed.join()).not.toContain("internal");
    expect(await grpcurl([], "describe")).toContain("rpc WatchEvents");
    expect(await grpcurl([], "describe", "muster.v1.TrackerService.ClaimWork")).toContain("ROLE_WRITE");
    expect(await grpcurl([], "grpc.health.v1.Health/Check")).toContain('"SERVING"');
  });

  test("calls it", async () => {
    const repository = { owner: "acme", name: "by-grpcurl" };
    const created = await grpcurl(signed(repository), "muster.v1.AccessService/CreateRepository");
    expect(JSON.parse(created)).toMatchObject({ created: true, repository });
    const listed = await grpcurl(signed(repository), "muster.v1.EventService/ListEvents");
    expect(JSON.parse(listed).events).toMatchObject([{ type: "RepositoryCreated", time: expect.any(String) }]);
  });

  test("shows a refusal's code and reason", async () => {
    await expect(
      grpcurl(signed({ owner: "no", name: "such" }), "muster.v1.AccessService/GetRepository"),
    ).rejects.toThrow(/Code: NotFound.*"domain": "muster".*"reason": "REPOSITORY_NOT_FOUND"/s);
  });
});

test.each(["v1", "v1alpha"])("reflection %s answers", async (version) => {
  const question = ServerReflectionRequest.encode({ host: "", message_request: { $case: "list_services", value: "" } });
  const path = `grpc.reflection.${version}.ServerReflection/ServerReflectionInfo`;
  const { responses } = await grpcCall(stack, path, question.finish(), "");
  const { service } = ServerReflectionResponse.decode(responses[0]).message_response.value;
  expect(service).toContainEqual({ name: "muster.v1.TrackerService" });
});

test.each(["AccessService/GetRepository", "AccessService/ListTokens", "EventService/WatchEvents"])(
  "%s refuses bytes that are no message",
  async (method) => {
    const answer = await grpcCall(stack, `muster.v1.${method}`, Buffer.from([0x0a, 0x7f]), stack.local.token);
    expect(answer).toMatchObject({ code: status.INVALID_ARGUMENT, info: { reason: "INVALID_ARGUMENT" } });
  },
);

test("a request over 8 MiB is refused with a reason", async () => {
  const answer = await grpcCall(
    stack,
    "muster.v1.AccessService/GetCaller",
    Buffer.alloc(9 * 2 ** 20),
    stack.local.token,
  );
  expect(answer).toMatchObject({ code: status.RESOURCE_EXHAUSTED, info: { reason: "TOO_LARGE", domain: "muster" } });
});

describe("the client", () => {
  test("throws the server's refusal, with its values", async () => {
    const error = await grpcClient(stack)
      .access.createToken({ ttl: "soon" })
      .catch((refusal) => refusal);
    expect(error).toBeInstanceOf(Refusal);
    expect(error).toMatchObject({ reason: "invalid_argument", metadata: { field: "ttl" } });
  });

  test("gives each write a request id of its own, and names its actor", async () => {
    const { access, events } = grpcClient(stack, stack.local.token, "工人 #1");
    const { cursor } = await events.listEvents({ cursor: "now" });
    await access.createToken({});
    await access.createToken({});
    const written = (await events.listEvents({ cursor })).events;
    expect(written.map(({ actor }) => actor)).toEqual(Array(2).fill({ account: "admin", label: "工人 #1" }));
    expect(new Set(["", ...written.map(({ request_id }) => request_id)]).size).toBe(3);
  });

  test("ends a waiting call at its signal or its deadline", async () => {
    const wait = (options) => grpcClient(stack).events.listEvents({ cursor: "now", wait: "1h" }, options);
    await expect(wait({ signal: AbortSignal.timeout(100) })).rejects.toMatchObject({ name: "TimeoutError" });
    await expect(wait({ timeoutMs: 100 })).rejects.toMatchObject({ reason: "unavailable" });
  });

  test("does not quote a token that it cannot send", () => {
    expect(() => createClient({ address: stack.local.grpc_address, token: "mst_a\nb" })).toThrow(/^The token contains/);
  });
});

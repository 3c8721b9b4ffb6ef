import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { connect, headers } from "nats";
import protobuf from "protobufjs";
import { expect, onTestFinished, test } from "vitest";
import { PROTO_PATH } from "../../libs/client/index.js";
import { PROJECT_ROOT } from "../support/cli.js";
import { useStack } from "../support/stack.js";
import { grpcClient } from "./support.js";

const stack = useStack();

const root = new protobuf.Root();
root.resolvePath = (_origin, path) => join(PROTO_PATH, path);
const Event = root.loadSync("muster/v1/event.proto", { keepCase: true }).lookupType("muster.v1.Event");

async function connectSubscriber() {
  const { nats_url: servers, nats_user: user, nats_password: pass } = stack.local;
  const nats = await connect({ servers, user, pass });
  onTestFinished(() => nats.close());
  return nats;
}

/** Gives a repository's tracker events from the start, up to the first of the type `last`. */
async function subscribe(repository, last) {
  const { id } = (await stack.call("AccessService/GetRepository", repository)).repository;
  const filterSubjects = `muster.events.tracker-projection.${id}.*`;
  const consumer = await (await connectSubscriber()).jetstream().consumers.get("MUSTER_EVENTS", { filterSubjects });
  const heard = [];
  for await (const { subject, headers, data } of await consumer.consume()) {
    const event = Event.toObject(Event.decode(data), { longs: Number });
    heard.push({ subject, headers, event });
    if (event.type === last) break;
  }
  return heard;
}

test("a plain subscriber decodes the events from the proto files, in order", async () => {
  const repository = await stack.newRepository();
  const { tracker } = grpcClient(stack);
  await Promise.all(
    Array.from({ length: 20 }, (_, n) => tracker.createIssue({ ...repository, fields: { title: `#${n}` } })),
  );
  await tracker.closeIssue({ ...repository, id: "t-1", reason: "Done" });

  const heard = await subscribe(repository, "IssueClosed");
  expect(heard.filter(({ event }) => event.issue_created)).toHaveLength(20);
  expect(heard.at(-1).event).toMatchObject({ actor: { account: "admin" }, issue_closed: { issue_id: "t-1" } });
  for (const [index, { subject, headers, event }] of heard.entries()) {
    expect(event.position).toBe(index + 1);
    expect(subject).toBe(`muster.events.${event.stream}.${event.type}`);
    expect(headers.get("Nats-Msg-Id")).toBe(`${event.stream}:${event.epoch}:${event.position}`);
    expect(headers.get("Muster-Repository")).toBe(`acme/${repository.name}`);
  }
});

test("the subscriber in the manual works as printed", async () => {
  const [, program] = /```js\n(.*?)```/s.exec(readFileSync(join(PROJECT_ROOT, "docs/events.md"), "utf8"));
  const args = ["--input-type=module", "-", join(stack.home, "local.json"), PROTO_PATH];
  const child = spawn(process.execPath, args, { cwd: PROJECT_ROOT, stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => void child.kill());
  child.stdin.end(program);
  const printed = [];
  child.stdout.on("data", (chunk) => printed.push(chunk));
  const { name } = await stack.newRepository();
  await expect.poll(() => printed.join("")).toContain(`acme/${name} RepositoryCreated {"repository_id"`);
});

test.each([
  "muster.rpc.tracker-projection.muster.v1.TrackerService/CreateIssue",
  "muster.events.gateway.accounts.TokenRevoked",
])("a subscriber cannot send to %s", async (subject) => {
  const head = headers();
  head.set("Muster-Call", "1");
  const nats = await connectSubscriber();
  await expect(nats.request(subject, undefined, { headers: head, timeout: 30_000 })).rejects.toThrow(
    /permissions violation/i,
  );
});

test.each(["ACK", "FC", "ACK.domain.hash", "FC.domain.hash"])(
  "a subscriber may answer the stream on the subject %s, as older and newer servers ask it to",
  async (kind) => {
    const nats = await connectSubscriber();
    const statuses = nats.status()[Symbol.asyncIterator]();
    for (const stream of ["MUSTER_EVENTS", "ANOTHER"]) nats.publish(`$JS.${kind}.${stream}.consumer.1`);
    expect((await statuses.next()).value.permissionContext.subject).toContain("ANOTHER");
  },
);

test("an issue with four texts of 1 MiB is stored, read back and heard of", async () => {
  const repository = await stack.newRepository();
  const { tracker, events } = grpcClient(stack);
  const names = ["description", "design", "acceptance_criteria", "notes"];
  const texts = Object.fromEntries(names.map((name) => [name, name.padEnd(2 ** 20, "x")]));
  const isWhole = (fields) => names.every((name) => fields[name] === texts[name]);
  const request = { ...repository, fields: { title: "Large", ...texts } };
  await tracker.createIssue(request);
  await stack.call("TrackerService/CreateIssue", request);

  expect(isWhole((await tracker.getIssue({ ...repository, id: "t-2" })).issue)).toBe(true);
  expect(isWhole((await stack.call("TrackerService/GetIssue", { ...repository, id: "t-1" })).issue)).toBe(true);

  const { event } = (await subscribe(repository, "IssueCreated")).at(-1);
  expect([event.body_omitted, event.issue_created]).toEqual([true, undefined]);
  const page = await events.listEvents({ ...repository, cursor: String(event.position - 1), limit: 1 });
  expect([page.events[0].id, isWhole(page.events[0].body.value.fields)]).toEqual([event.id, true]);
});

import { jetstreamManager } from "@nats-io/jetstream";
import { expect, test, vi } from "vitest";
import { useServers } from "../../../test/support/servers.js";
import { connectBus } from "../../../test/support/services.js";
import { ALL_EVENTS, EVENT_STREAM, eventSubject } from "../bus/subjects.js";
import { isElecting, PublishedEvents } from "./published-events.js";

const servers = useServers();

/** What nats-server 2.9.10 answers, now and then, to the slower of two equal requests to create a stream. */
const OVERLAP = { error: { code: 400, err_code: 10065, description: "subjects overlap with an existing stream" } };
/** What it says of a stream that another request is still creating. */
const UNFINISHED = { config: { name: EVENT_STREAM }, created: "0001-01-01T00:00:00Z", state: { messages: 0 } };

/** An empty JetStream, and a rival service. A race inside the server cannot be held open, so a test plays its answers. */
async function setUp() {
  await servers.wipeNats();
  await servers.restartNats();
  const [bus, rival] = [await connectBus(servers, "source"), await connectBus(servers, "rival")];
  const { streams } = await jetstreamManager(rival.connection);

  const rivalCreates = async (config = {}) => {
    await streams.add({ name: EVENT_STREAM, subjects: [ALL_EVENTS], ...config });
    await rival.connection.request(eventSubject("source", "a", "Noted"));
  };
  /** `answer` sees each request first. If it returns nothing, the request goes on to the server. */
  const intercept = (answer: (subject: string, body: string) => Promise<object | undefined>) => {
    const request = bus.connection.request.bind(bus.connection);
    vi.spyOn(bus.connection, "request").mockImplementation(async (subject, payload = "", options) => {
      const played = await answer(subject, Buffer.from(payload).toString());
      return played ? ({ data: Buffer.from(JSON.stringify(played)) } as never) : request(subject, payload, options);
    });
  };
  return { jetStream: new PublishedEvents(bus), streams, rivalCreates, intercept };
}

test.for([
  ["the same settings", {}, OVERLAP],
  ["other settings", { description: "another" }, undefined],
] as const)("a stream that a rival has just created with %s is used", async ([, config, refusal]) => {
  const { jetStream, rivalCreates, intercept } = await setUp();
  intercept(async (subject) => {
    if (!subject.includes("STREAM.CREATE")) return undefined;
    await rivalCreates(config);
    return refusal;
  });
  expect(await jetStream.count()).toEqual(new Map([["a", 1]]));
});

test("another stream that has taken the events' subjects is reported", async () => {
  const { jetStream, streams } = await setUp();
  await streams.add({ name: "OTHER", subjects: [ALL_EVENTS] });
  await expect(jetStream.count()).rejects.toThrow("subjects overlap");
});

test.for(["STREAM.INFO", "STREAM.CREATE"])(
  "a stream that %s shows as unfinished is waited for, and its messages are not asked about meanwhile",
  async (firstSign) => {
    const { jetStream, rivalCreates, intercept } = await setUp();
    const early: string[] = [];
    let answers = 0;
    intercept(async (subject, body) => {
      if (answers === 3 || (answers === 0 && !subject.includes(firstSign))) return undefined;
      if (subject.includes("MSG.GET") || body.includes("subjects_filter")) early.push(subject);
      if (++answers === 3) await rivalCreates();
      return UNFINISHED;
    });
    expect(await jetStream.count()).toEqual(new Map([["a", 1]]));
    expect(early).toEqual([]);
  },
);

test("a stream that stays unfinished counts as a JetStream that does not answer", async () => {
  const { jetStream, intercept } = await setUp();
  intercept(async () => UNFINISHED);
  await expect(jetStream.count()).rejects.toSatisfy(isElecting);
});

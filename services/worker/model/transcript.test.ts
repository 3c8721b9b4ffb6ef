import { expect, test } from "vitest";
import { maskSecrets, secretValues } from "../../../libs/common/text/secrets.js";
import { entrySize, MAX_APPEND_BYTES } from "../../../libs/domain/runs/transcript.js";
import { Outbox } from "./outbox.js";
import { Transcript } from "./transcript.js";

const env = { API_KEY: "hunter2-hunter2" };

function record() {
  const outbox = new Outbox();
  const masking = { mask: (text: string) => maskSecrets(text, env), secrets: secretValues(env) };
  const transcript = new Transcript(masking, (entry) => outbox.add(entry));
  const shown = () => outbox.take().entries.map(({ kind, source, text }) => `${source} ${kind}: ${text}`);
  return { outbox, transcript, shown };
}

test("a secret is masked though other output comes between its halves", () => {
  const { transcript, shown } = record();
  transcript.startStep("check");
  transcript.addOutput("stdout", "key hunter2");
  transcript.addOutput("stderr", "(warning) ");
  transcript.addOutput("stdout", "-hunter2 and hunt");
  transcript.startStep("implement");
  transcript.observe({ type: "tool_call", id: "1", name: "Bash", input: `echo\n${env.API_KEY}` });
  expect(transcript.activity).toBe("Bash echo [API_KEY]");
  expect(shown()).toEqual([
    "worker step: check",
    "check output: key (warning) [API_KEY] and hunt",
    "worker step: implement",
    "agent tool_call: echo\n[API_KEY]",
  ]);
});

test("reviewers that speak at once keep their lines whole", () => {
  const { transcript, shown } = record();
  transcript.startStep("review");
  for (const text of ["VERDICT", ": fine"])
    for (const gate of ["style", "safety"]) transcript.observe({ type: "text", text }, gate);
  transcript.endStreams();
  expect(shown()[1]).toBe("review text: VERDICT: fine\nVERDICT: fine\n");
});

test("a huge tool result keeps its start and its end, and says so", () => {
  const { transcript, shown } = record();
  transcript.observe({ type: "tool_result", id: "1", isError: false, output: `start${"é".repeat(1e6)}end` });
  expect(shown()[0]).toMatch(/: starté+\n\[968,008 characters are left out\]\né+end$/);
});

test.each([
  ["text", 200, (transcript: Transcript) => transcript.addOutput("", "€😀\n".repeat(4_000))],
  ["tiny entries", 15_000, (transcript: Transcript) => transcript.note("x")],
])("while nothing is sent, %s take bounded memory, and the start and the end are kept", (_, times, add) => {
  const { outbox, transcript } = record();
  transcript.note("first");
  for (let time = 0; time < times; time++) add(transcript);
  transcript.note("last");
  const [entries, gaps] = [[], []];
  for (let end = 0; !outbox.isEmpty; ) {
    const batch = outbox.take();
    const size = batch.entries.reduce((sum, entry) => sum + entrySize(entry), 0);
    expect(size).toBeLessThanOrEqual(MAX_APPEND_BYTES);
    if (batch.offset !== end) gaps.push(batch.offset - end);
    end = batch.offset + size;
    entries.push(...batch.entries);
  }
  expect([entries[0].text, entries.at(-1).text, gaps.length]).toEqual(["first", "last", 1]);
  expect(entries.reduce((sum, entry) => sum + entrySize(entry) + 200, 0)).toBeLessThan(2.2e6);
});

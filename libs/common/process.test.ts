import { expect, test } from "vitest";
import { readOutputSync, runProcess, startProcess } from "./process.js";

test("binary input and output pass through unchanged", async () => {
  const input = Buffer.from([0, 255, 0xc3, 10]);
  expect(await runProcess("cat", [], { input })).toMatchObject({ code: 0, stdout: input, truncated: false });
});

test("a program that fails without reading its input reports its exit code and stderr", async () => {
  const result = await runProcess("sh", ["-c", "echo no >&2; exit 3"], { input: Buffer.alloc(4 * 2 ** 20) });
  expect(result).toMatchObject({ code: 3, stderr: "no\n" });
});

test("a program is killed once its output is over the limit", async () => {
  expect(await runProcess("yes", [], { maxBytes: 10 })).toMatchObject({ signal: "SIGTERM", truncated: true });
});

test("a missing program is reported, and nothing is thrown", async () => {
  expect(await runProcess("/no/such/program", [], {})).toMatchObject({ code: null, error: { code: "ENOENT" } });
  expect(readOutputSync("/no/such/program", [])).toBe("");
});

test("an abort does not wait for a program that ignores SIGTERM", async () => {
  const abort = new AbortController();
  const { child, exit } = startProcess("sh", ["-c", "trap '' TERM; echo started; read _"], { signal: abort.signal });
  child.stdout.once("data", () => abort.abort());
  expect((await exit).error?.name).toBe("AbortError");
  child.stdin.end();
});

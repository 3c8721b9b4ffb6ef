import { expect, test } from "vitest";
import { SharedWork } from "./shared-work.js";

function setUp() {
  const shared = new SharedWork<number>();
  const started: { begin(): void; resolve(result: number): void; reject(error: Error): void }[] = [];
  const join = (key = "a") =>
    shared.join(key, (begin) => new Promise((resolve, reject) => started.push({ begin, resolve, reject })));
  const count = (length: number) => expect.poll(() => started).toHaveLength(length);
  return { started, join, count };
}

test("callers share work until it begins, and then the next", async () => {
  const { started, join, count } = setUp();
  const early = [join(), join(), join("b")];
  await count(2);
  started[0].begin();
  const late = [join()];
  await count(3);
  started[0].resolve(0);
  await early[0];
  late.push(join());

  started[1].resolve(1);
  started[2].resolve(2);
  expect(await Promise.all([...early, ...late])).toEqual([0, 0, 1, 2, 2]);
});

test("work that fails before it begins is not joined again", async () => {
  const { started, join, count } = setUp();
  const failed = join();
  await count(1);
  started[0].reject(new Error("no lock"));
  await expect(failed).rejects.toThrow("no lock");

  const next = join();
  await count(2);
  started[1].resolve(1);
  expect(await next).toBe(1);
});

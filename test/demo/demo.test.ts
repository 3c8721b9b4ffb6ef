import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { builtCli, PROJECT_ROOT } from "../support/cli.js";
import { LTS_MAJOR, ltsNode } from "../support/lts-node.js";
import { findSandboxTools } from "../support/sandbox.js";

const hasSandbox = Boolean(await findSandboxTools());
const run = promisify(execFile);

async function expectDemo(node: string, more = {}) {
  await builtCli();
  const env = { ...process.env, PATH: dirname(node) + delimiter + process.env.PATH, ...more };
  const { stdout, stderr } = await run(node, ["scripts/run-typescript.mjs", "test/demo/demo.ts"], {
    cwd: PROJECT_ROOT,
    env,
  });
  expect(stdout).toMatch(
    /^The agent .* scripted.*shop-1: planned.*needs prices.*created 2 issues.*shop-2: landed.*shop-3: landed.*Add percentage discounts/s,
  );
  // Two turns to plan, three and one to implement, three reviews and two intents judged.
  expect(stdout).toMatch(
    /shop-1 is closed.*approved its plan.*shop-2 is closed.*default, scripted.*negative price.*2\. met: A discount of over 100.*shop-3 is closed.*cheap, scripted.*1\. met.*In all: 3 runs, 49,500 tokens, cost \$0\.56\n/s,
  );
  expect(stderr).toMatch(/no acceptance criteria.*The check failed.*standards: blocked.*standards: passed/s);
  expect(stderr).not.toMatch(/\(node:\d+\).*Warning/);
  expect(existsSync(/Starting Muster in (\S+)/.exec(stdout)[1])).toBe(false);
  return stderr;
}

test("the demo shows the loop, says that its agent is scripted, and leaves nothing", { timeout: 300_000 }, async () => {
  // A sandbox cannot show anything in /dev/shm.
  const stderr = await expectDemo(process.execPath, { TMPDIR: "/tmp" });
  expect(stderr.includes("shop-1: The sandbox writes")).toBe(hasSandbox);
});

test.skipIf(!ltsNode)(`the same on Node ${LTS_MAJOR}, which the image is based on`, { timeout: 300_000 }, async () => {
  await expectDemo(ltsNode);
});

import { defineConfig } from "vitest/config";
import { isolatedPool } from "./test/agents/bed/isolated-pool.js";
import { tallyReporter } from "./test/support/tally-reporter.js";

const AGENTS = "test/agents/**/*.test.ts";
const INTEGRATION = "{deploy,libs,services}/**/*.integration.test.ts";

const shared = {
  testTimeout: 120_000,
  hookTimeout: 300_000,
  expect: { poll: { timeout: 30_000, interval: 50 } },
};

export default defineConfig({
  test: {
    globalSetup: "test/support/temporary-root.ts",
    // Most test files start a PostgreSQL and a NATS server of their own. They also spend time waiting for leases,
    // polls and retries, so on two cores a third file fills the gaps.
    maxWorkers: 3,
    reporters: ["default", tallyReporter],
    projects: [
      {
        test: {
          ...shared,
          name: "unit",
          include: ["{deploy,libs,services}/**/*.test.ts"],
          exclude: [INTEGRATION],
          setupFiles: "test/support/no-servers.ts",
          // Loading the same modules again for each file would take longer than the tests do.
          isolate: false,
        },
      },
      { test: { ...shared, name: "main", include: [INTEGRATION, "test/**/*.test.ts"], exclude: [AGENTS] } },
      {
        test: {
          ...shared,
          name: "agents",
          include: [AGENTS],
          globalSetup: "test/agents/bed/global-setup.ts",
          pool: isolatedPool,
          testTimeout: 300_000,
        },
      },
    ],
  },
});

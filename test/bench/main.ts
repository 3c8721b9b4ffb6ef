/** `npm run bench` runs every suite, and `npm run bench -- NAME...` the named ones. It exits with 1 if a target is missed. */
import { availableParallelism, cpus } from "node:os";
import { stopBenchStacks } from "./bench-stack.js";
import { board } from "./board.js";
import { bulk } from "./bulk.js";
import { capacity } from "./capacity.js";
import { commands } from "./commands.js";
import { comments } from "./comments.js";
import { everyday, million } from "./everyday.js";
import { finding } from "./finding.js";
import { fleet } from "./fleet.js";
import { idle } from "./idle.js";
import { isolation } from "./isolation.js";
import { landing, landingSimulation } from "./landing.js";
import type { Suite } from "./measure.js";
import { notifications } from "./notifications.js";
import { SCALE, SUITE_NAMES } from "./options.js";
import { overhead } from "./overhead.js";
import { released } from "./released.js";
import { repositories } from "./repositories.js";
import { review } from "./review.js";
import { shapes } from "./shapes.js";
import { sources } from "./sources.js";
import { statistics } from "./statistics.js";
import { transcripts } from "./transcripts.js";
import { waiters } from "./waiters.js";
import { writes } from "./writes.js";

const SUITES: readonly Suite[] = [
  writes,
  // Before the stacks that suites share, which would take their part of each program's pages.
  idle,
  repositories,
  isolation,
  comments,
  waiters,
  capacity,
  bulk,
  released,
  commands,
  everyday,
  finding,
  board,
  shapes,
  review,
  overhead,
  landing,
  landingSimulation,
  notifications,
  sources,
  fleet,
  transcripts,
  statistics,
  million,
];

// Every start of Node would first read these, which makes the empty process look slow and the commands good beside it.
delete process.env.NODE_EXTRA_CA_CERTS;

if (!(SCALE > 0)) {
  console.error("--scale is not a positive number: give a fraction of the full size, such as 0.05.");
  process.exit(2);
}
const names = SUITE_NAMES;
const unknown = names.find((name) => !SUITES.some((suite) => suite.name === name));
if (unknown) {
  console.error(`There is no suite "${unknown}": choose from ${SUITES.map(({ name }) => name).join(", ")}.`);
  process.exit(2);
}

// The stacks are detached, and would outlive an interrupted run.
for (const signal of ["SIGINT", "SIGTERM"])
  process.once(signal, () => stopBenchStacks().finally(() => process.exit(1)));

console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}`);
try {
  for (const suite of SUITES.filter(({ name }) => names.length === 0 || names.includes(name))) {
    console.log(`\n## ${suite.name}: ${suite.about}`);
    await suite.run();
  }
} finally {
  await stopBenchStacks();
}

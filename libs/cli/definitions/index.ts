import type { Command } from "../framework/command.js";
import { ACCESS_COMMANDS } from "./access.js";
import { CAPTURE_COMMANDS } from "./capture.js";
import { FILE_COMMANDS } from "./files.js";
import { FLEET_COMMANDS } from "./fleet.js";
import { ISSUE_COMMANDS } from "./issues.js";
import { MCP_COMMANDS } from "./mcp.js";
import { MEMORY_COMMANDS } from "./memory.js";
import { QUEUE_COMMANDS } from "./queue.js";
import { READING_COMMANDS } from "./reading.js";
import { REVIEW_COMMANDS } from "./review.js";
import { SOURCE_COMMANDS } from "./sources.js";
import { TRIAGE_COMMANDS } from "./triage.js";
import { WORK_COMMANDS } from "./work.js";

/** The commands that need only a client. `deploy/local` adds those that run a stack. */
export const COMMANDS: readonly Command[] = [
  ...CAPTURE_COMMANDS,
  ...WORK_COMMANDS,
  ...FLEET_COMMANDS,
  ...QUEUE_COMMANDS,
  ...ISSUE_COMMANDS,
  ...READING_COMMANDS,
  ...MEMORY_COMMANDS,
  ...FILE_COMMANDS,
  ...REVIEW_COMMANDS,
  ...TRIAGE_COMMANDS,
  ...SOURCE_COMMANDS,
  ...ACCESS_COMMANDS,
  ...MCP_COMMANDS,
];

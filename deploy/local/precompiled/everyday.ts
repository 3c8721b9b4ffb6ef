import { CAPTURE_COMMANDS } from "../../../libs/cli/definitions/capture.js";
import { ISSUE_COMMANDS } from "../../../libs/cli/definitions/issues.js";
import { MEMORY_COMMANDS } from "../../../libs/cli/definitions/memory.js";
import { READING_COMMANDS } from "../../../libs/cli/definitions/reading.js";
import { WORK_COMMANDS } from "../../../libs/cli/definitions/work.js";
import { commandSet } from "./command-set.js";

/** The commands that agents call most often. */
export default commandSet([
  ...CAPTURE_COMMANDS,
  ...WORK_COMMANDS,
  ...ISSUE_COMMANDS,
  ...READING_COMMANDS,
  ...MEMORY_COMMANDS,
]);

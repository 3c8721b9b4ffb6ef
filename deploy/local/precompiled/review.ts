import { REVIEW_COMMANDS } from "../../../libs/cli/definitions/review.js";
import { commandSet } from "./command-set.js";

/** The commands that run on every commit. They always parse muster.yaml, so the YAML parser is bundled in. */
export default commandSet(REVIEW_COMMANDS);

import { REVIEW_COMMANDS } from "../../../libs/cli/definitions/review.js";
import { commandSet } from "./command-set.js";

/** What every commit waits for. These always parse muster.yaml, so the parser is compiled in. */
export default commandSet(REVIEW_COMMANDS);

import { test } from "vitest";
import { UpdateIssuesRequest } from "../../../../libs/contracts/index.js";
import { given } from "../../../../test/tracker/given.js";
import { readAction } from "./decide.js";

test.each([
  [{ action: "delete" }, "action"],
  [{ action: "close", add_labels: ["ui"] }, "takes no add_labels"],
  [{ action: "close", fields: { priority: "1" } }, "takes no fields"],
  [{ action: "reopen", append_notes: "More" }, "takes no append_notes"],
  [{ reason: "Done" }, "takes no reason"],
])("%j is refused", (request, message) =>
  given()
    .when(() => readAction(UpdateIssuesRequest.fromPartial(request)))
    .thenRefused("invalid_argument", message),
);

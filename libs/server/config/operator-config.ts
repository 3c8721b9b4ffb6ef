import { z } from "zod";
import { forgesConfig } from "./forges.js";
import { notifiersConfig } from "./notifiers.js";
import { singleSignOnConfig } from "./single-sign-on.js";
import { sourcesConfig } from "./sources.js";

/** The schema of the operator's `config.yaml`. A service that needs configuration adds its sections here. */
export const operatorConfig = z.strictObject({
  forges: forgesConfig.describe("The forges whose notifications are triaged."),
  notifiers: notifiersConfig.describe("Where new inbox items are pushed."),
  single_sign_on: singleSignOnConfig.describe("The OpenID Connect provider that people sign in with."),
  sources: sourcesConfig.describe("Outside trackers whose items are kept as issues."),
});

export type OperatorConfig = z.infer<typeof operatorConfig>;

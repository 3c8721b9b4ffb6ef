import type { JsonResponse } from "../../../libs/client/json-methods.js";
import type { Outcome } from "../../../libs/domain/runs/outcomes.js";

type Started = JsonResponse<"FleetService/StartRun">;

/** A run, with a type for the outcome that the generated message has as a plain string. */
export type Run = NonNullable<Started["run"]> & { readonly outcome: Outcome };

/** What a run is doing at the moment, as `muster fleet` shows it. */
export type RunStep = "setup" | "implement" | "check" | "review" | "queue" | "held" | "land" | "post";

/** A run that the tracker has granted, with its lease and the issue or dispatch to work on. */
export type Work = Pick<Started, "issue" | "dispatch" | "failed_run" | "route"> & { readonly run: Run } & {
  readonly [Key in "lease" | "job"]: NonNullable<Started[Key]>;
};

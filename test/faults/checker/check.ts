import type { History, Violation } from "../history.js";
import { checkDelivery, checkLog } from "./delivery.js";
import { checkClaimsWereReady, checkNoCycle } from "./graph.js";
import { checkHolders } from "./holders.js";
import { checkLandings } from "./landings.js";
import { checkLeases } from "./leases.js";
import { checkSyncs, checkWrittenBack } from "./outside.js";
import { checkReads } from "./reads.js";
import { checkFarEnds, checkViews } from "./views.js";
import { checkAnswers, checkAppliedOnce, checkHappenedOnce, checkNothingLost } from "./writes.js";

/** Everything in a history that Muster promises will not happen. */
export function check(history: History): Violation[] {
  const checks = [
    checkNothingLost,
    checkAppliedOnce,
    checkHappenedOnce,
    checkWrittenBack,
    checkAnswers,
    checkSyncs,
    checkReads,
    checkHolders,
    checkLeases,
    checkClaimsWereReady,
    checkNoCycle,
    checkLandings,
    checkLog,
    checkDelivery,
    checkFarEnds,
    checkViews,
  ];
  const crashes = history.crashes.map((detail): Violation => ({ kind: "crash", detail }));
  return [...checks.flatMap((one) => [...one(history)]), ...crashes];
}

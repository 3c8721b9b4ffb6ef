import { oneOf } from "../../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { type Run, RunReport } from "../../../../libs/contracts/index.js";
import type { FleetState } from "../rows/fleet.js";

/** Counts the runs that `max_running` applies to. One that wants its place back counts, so no new run takes that place. */
export function placesInUse({ running, placesGivenUp = 0 }: FleetState): number {
  return running - placesGivenUp;
}

/** A run gives up its place while its change waits to land, and gets one again when the cap has room. */
export function decidePlace(run: Run, asked: string | undefined, fleet: FleetState): EventBody[] {
  if (!asked) return [];
  const { max_running } = fleet.limits;
  const hasRoom = max_running === 0 || placesInUse(fleet) - (fleet.placesWanted ?? 0) < max_running;
  const [wanted, current] = [oneOf("report.place", asked, ["given_up", "held"]), run.place ?? "held"];
  const place = wanted === "held" && current !== "held" && !hasRoom ? "wanted" : wanted;
  if (place === current) return [];
  return [{ $case: "run_reported", value: { run_id: run.id, report: RunReport.fromPartial({ place }), log: "" } }];
}

/** Adds a change of one run to the counts of places. Returns the same state if they stay as they are. */
export function withPlaces(fleet: FleetState, before: Run, after: Run): FleetState {
  const growth = (place: string): number => {
    const count = (run: Run): number => Number(run.outcome === "running" && run.place === place);
    return count(after) - count(before);
  };
  const [givenUp, wanted] = [growth("given_up"), growth("wanted")];
  if (givenUp === 0 && wanted === 0) return fleet;
  const { placesGivenUp = 0, placesWanted = 0 } = fleet;
  return { ...fleet, placesGivenUp: placesGivenUp + givenUp, placesWanted: placesWanted + wanted };
}

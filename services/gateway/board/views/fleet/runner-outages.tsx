import { Play } from "lucide-react";
import type { ReactNode } from "react";
import type { RunnerOutage } from "../../../../../libs/contracts/index.js";
import { useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import { Problem } from "../../components/query-status.js";
import { When } from "../../components/time.js";

export function RunnerOutages({ outages }: { outages: readonly RunnerOutage[] }): ReactNode {
  const { canMaintain } = useRepository();
  const resuming = useWrite("FleetService/ResumeFleet");
  return outages.map(({ runner, host, reason, stopped, retry_at }) => (
    <div key={`${runner} ${host}`} className={`switch buttons callout ${stopped ? "red" : "amber"}`}>
      <p>
        The runner <strong>{runner}</strong> {host && `on ${host} `}
        {stopped ? "is stopped" : "waits for its provider"}: <span dir="auto">{reason}</span>{" "}
        <span className="quiet">
          Next try: <When time={retry_at} />
        </span>
      </p>
      {canMaintain && (
        <button type="button" onClick={() => resuming.send({ runner })}>
          <Play /> Try it now
        </button>
      )}
      <Problem error={resuming.error} />
    </div>
  ));
}

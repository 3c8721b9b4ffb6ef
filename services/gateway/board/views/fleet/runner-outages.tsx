import { Play } from "lucide-react";
import type { ReactNode } from "react";
import { useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { RunnerOutage } from "../../api/types.js";
import { Button } from "../../components/button.js";
import { ErrorMessage } from "../../components/query-status.js";
import { RelativeTime } from "../../components/time.js";

export function RunnerOutages({ outages }: { outages: readonly RunnerOutage[] }): ReactNode {
  const { canMaintain } = useRepository();
  const resuming = useWrite("FleetService/ResumeFleet");
  return outages.map(({ runner, host, reason, stopped, retry_at }) => (
    <div key={`${runner} ${host}`} className={`switch buttons callout ${stopped ? "red" : "amber"}`}>
      <p>
        The runner <strong>{runner}</strong> {host && `on ${host} `}
        {stopped ? "is stopped" : "is waiting for its provider"}: <span dir="auto">{reason}</span>
        <br />
        <span className="quiet">
          Next retry: <RelativeTime time={retry_at} />
        </span>
      </p>
      {canMaintain && <Button Icon={Play} label="Retry now" onClick={() => resuming.send({ runner })} />}
      <ErrorMessage error={resuming.error} />
    </div>
  ));
}

import "./fleet.css";
import { Pause, Play } from "lucide-react";
import type { ReactNode } from "react";
import type { JsonResponse } from "../../api/call.js";
import { usePages, useRead, useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import { Badge, Person, Progress } from "../../components/badges.js";
import { Form, Opener } from "../../components/form.js";
import { IssueLink } from "../../components/issue-link.js";
import { Loaded, Problem } from "../../components/query-status.js";
import { Rows } from "../../components/rows.js";
import { Sentence } from "../../components/server-text.js";
import { When } from "../../components/time.js";
import { money, tokens } from "./format.js";
import { Jobs } from "./jobs.js";
import { RunnerOutages } from "./runner-outages.js";
import { RUNS_PER_PAGE, RunList } from "./runs.js";

type Fleet = JsonResponse<"FleetService/GetFleet">;

export function FleetNote(): ReactNode {
  const { pause, running = [], runner_outages = [] } = useRead("FleetService/GetFleet", {}).data ?? {};
  if (pause) return <Badge tone="amber">paused</Badge>;
  if (runner_outages.some(({ stopped }) => stopped)) return <Badge tone="red">runner stopped</Badge>;
  return running.length > 0 && <Badge tone="blue">{running.length} running</Badge>;
}

export function FleetView(): ReactNode {
  const query = useRead("FleetService/GetFleet", {});
  const runs = usePages("FleetService/ListRuns", { limit: RUNS_PER_PAGE });
  return (
    <Loaded query={query}>
      {(fleet) => (
        <div className="page">
          <PauseSwitch fleet={fleet} />
          <RunnerOutages outages={fleet.runner_outages} />
          <Figures fleet={fleet} />
          <Jobs />
          <Holders fleet={fleet} />
          <section aria-label="Runs">
            <h2>Runs</h2>
            {runs.data?.[0]?.runs.length === 0 ? (
              <p className="vacant">
                No runs yet. Start <code>muster worker</code> in a checkout, and it takes ready work.
              </p>
            ) : (
              <RunList runs={runs} />
            )}
          </section>
        </div>
      )}
    </Loaded>
  );
}

function PauseSwitch({ fleet: { pause, held_back } }: { fleet: Fleet }): ReactNode {
  const { canMaintain } = useRepository();
  const [pausing, resuming] = [useWrite("FleetService/PauseFleet"), useWrite("FleetService/ResumeFleet")];
  return (
    <div className={`switch buttons callout ${held_back ? "amber" : "green"}`}>
      <p>
        <Sentence text={held_back || "Workers may start new runs."} />
      </p>
      {canMaintain && pause && (
        <button type="button" className="primary" onClick={() => resuming.send({})}>
          <Play /> Resume
        </button>
      )}
      {canMaintain && !pause && (
        <Opener Icon={Pause} label="Pause">
          {(close) => (
            <Form
              action="Pause the fleet"
              write={pausing}
              onSubmit={({ reason }) => pausing.send({ reason })}
              onCancel={close}
            >
              <label>
                Reason <input name="reason" placeholder="Optional. Runs that are under way go on." />
              </label>
            </Form>
          )}
        </Opener>
      )}
      <Problem error={resuming.error} />
    </div>
  );
}

function Figures({ fleet: { running, ready, limits, spent_today: spent } }: { fleet: Fleet }): ReactNode {
  const figures: [name: string, value: number, limit: number, format: (value: number) => string][] = [
    ["Running", running.length, limits?.max_running ?? 0, String],
    ["Ready", ready, 0, (count) => count.toLocaleString()],
    ["Tokens today", spent?.tokens ?? 0, limits?.daily_tokens ?? 0, tokens],
    ["Cost today", spent?.cost_usd ?? 0, limits?.daily_cost_usd ?? 0, money],
  ];
  return (
    <dl className="figures">
      {figures.map(([name, value, limit, format]) => (
        <div key={name} className="panel">
          <dt>{name}</dt>
          <dd>
            <strong>{format(value)}</strong> {limit > 0 && <span className="quiet">of {format(limit)}</span>}
            {limit > 0 && <Progress done={0} active={Math.min(value, limit)} total={limit} />}
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Holders({ fleet: { claims, running } }: { fleet: Fleet }): ReactNode {
  const onThreads = running.filter(({ id }) => !claims.some(({ run_id }) => run_id === id));
  const held = [...claims, ...onThreads.map((run) => ({ ...run, run_id: run.id }))];
  return (
    <section className="holders" aria-label="Who holds what">
      <h2>Who holds what</h2>
      {held.length === 0 ? (
        <p className="vacant">Nobody holds a lease. Claims by people and by agents appear here.</p>
      ) : (
        <Rows items={held}>
          {({ issue_id, title, account, agent, expires_at, run_id }) => {
            const step = running.find(({ id }) => id === run_id)?.step;
            return (
              <li key={run_id || issue_id}>
                <Person name={agent && agent !== "board" ? agent : account} />
                <IssueLink id={issue_id} title={title} />
                {step && <Badge tone="blue">{step}</Badge>}
                <span className="quiet">
                  {expires_at ? (
                    <>
                      lease ends <When time={expires_at} />
                    </>
                  ) : (
                    "until released"
                  )}
                </span>
              </li>
            );
          }}
        </Rows>
      )}
    </section>
  );
}

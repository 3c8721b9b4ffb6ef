import "./fleet.css";
import { Pause, Play } from "lucide-react";
import type { ReactNode } from "react";
import { useRead, useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { ApiResponse } from "../../api/types.js";
import { Badge, Person, Progress } from "../../components/badges.js";
import { Button } from "../../components/button.js";
import { Disclosure } from "../../components/disclosure.js";
import { Form, TextField } from "../../components/form.js";
import { IssueLink } from "../../components/issue-link.js";
import { ErrorMessage, Loaded } from "../../components/query-status.js";
import { Rows } from "../../components/rows.js";
import { RunLink } from "../../components/run-link.js";
import { ServerText } from "../../components/server-text.js";
import { RelativeTime } from "../../components/time.js";
import { describeStep } from "../queue/queue-words.js";
import { costOfDay, costText } from "./cost.js";
import { formatCost, formatTokens } from "./format.js";
import { Jobs } from "./jobs.js";
import { RunnerOutages } from "./runner-outages.js";
import { Runs } from "./runs.js";

const PROGRESS_POLL_MS = 2_000;

type Fleet = ApiResponse<"FleetService/GetFleet">;

export function FleetIndicator(): ReactNode {
  const { pause, running = [], runner_outages = [] } = useRead("FleetService/GetFleet", {}).data ?? {};
  if (pause) return <Badge tone="amber">paused</Badge>;
  if (runner_outages.some(({ stopped }) => stopped)) return <Badge tone="red">runner stopped</Badge>;
  return running.length > 0 && <Badge tone="blue">{running.length} running</Badge>;
}

export function FleetView(): ReactNode {
  const query = useRead("FleetService/GetFleet", {});
  return (
    <Loaded query={query}>
      {(fleet) => (
        <div className="page">
          <PauseSwitch fleet={fleet} />
          <RunnerOutages outages={fleet.runner_outages} />
          <Stats fleet={fleet} />
          <Claims fleet={fleet} />
          <Jobs />
          <Runs />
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
        {pause ? (
          <>
            Paused by {pause.by} <RelativeTime time={pause.at} />
            {pause.reason ? (
              <>
                : <bdi>{pause.reason}</bdi>
              </>
            ) : (
              "."
            )}
          </>
        ) : (
          <ServerText text={held_back || "Workers may start new runs."} />
        )}
      </p>
      {canMaintain && pause && (
        <Button Icon={Play} label="Resume" className="primary" onClick={() => resuming.send({})} />
      )}
      {canMaintain && !pause && (
        <Disclosure Icon={Pause} label="Pause">
          {(close) => (
            <Form
              action="Pause the fleet"
              write={pausing}
              onSubmit={({ reason }) => pausing.send({ reason })}
              onCancel={close}
            >
              <TextField label="Reason" name="reason" placeholder="Optional. Active runs continue." />
            </Form>
          )}
        </Disclosure>
      )}
      <ErrorMessage error={resuming.error} />
    </div>
  );
}

function Stats({ fleet: { running, ready, limits, spent_today: spent } }: { fleet: Fleet }): ReactNode {
  const stats: [name: string, value: number, limit: number, format: (value: number) => string, text?: string | null][] =
    [
      [
        "Running",
        running.length - running.filter(({ place }) => place === "given_up").length,
        limits?.max_running ?? 0,
        String,
      ],
      ["Ready", ready, 0, (count) => count.toLocaleString()],
      ["Tokens today", spent?.tokens ?? 0, limits?.daily_tokens ?? 0, formatTokens],
      [
        "Cost today",
        spent?.cost_usd ?? 0,
        limits?.daily_cost_usd ?? 0,
        formatCost,
        spent && costText(costOfDay(spent)),
      ],
    ];
  return (
    <dl className="stats">
      {stats.map(([name, value, limit, format, text]) => (
        <div key={name} className="panel">
          <dt>{name}</dt>
          <dd>
            <strong>{text ?? format(value)}</strong> {limit > 0 && <span className="quiet">of {format(limit)}</span>}
            {limit > 0 && <Progress done={0} active={Math.min(value, limit)} total={limit} />}
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Claims({ fleet: { claims, running } }: { fleet: Fleet }): ReactNode {
  const onThreads = running.filter(({ id }) => !claims.some(({ run_id }) => run_id === id));
  const held = [...claims, ...onThreads.map((run) => ({ ...run, run_id: run.id }))];
  const run_ids = running.map(({ id }) => id);
  const options = { enabled: run_ids.length > 0, pollMs: PROGRESS_POLL_MS };
  const progress = useRead("RunsService/ListProgress", { run_ids }, options).data?.runs ?? [];
  return (
    <section className="claims" aria-label="Claims">
      <h2>Claims</h2>
      {held.length === 0 ? (
        <p className="placeholder">Nothing is claimed. Claims by people and by agents appear here.</p>
      ) : (
        <Rows items={held}>
          {({ issue_id, title, account, agent, expires_at, run_id }) => {
            const run = running.find(({ id }) => id === run_id);
            const now = progress.find((it) => it.run_id === run_id);
            const step = now?.step || run?.step;
            return (
              <li key={run_id || issue_id}>
                <Person name={agent && agent !== "board" ? agent : account} />
                <IssueLink id={issue_id} title={issue_id ? title : `${run?.thread_id} ${title}`} />
                {step && <Badge tone="blue">{describeStep({ step, place: run?.place })}</Badge>}
                <span className="quiet">
                  {expires_at ? (
                    <>
                      lease ends <RelativeTime time={expires_at} />
                    </>
                  ) : (
                    "until released"
                  )}
                </span>
                <RunLink id={run_id} label="Watch" />
                {now?.activity && (
                  <p className="activity id" dir="auto" title={now.activity}>
                    {now.activity}
                  </p>
                )}
              </li>
            );
          }}
        </Rows>
      )}
    </section>
  );
}

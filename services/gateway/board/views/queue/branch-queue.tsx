import { ArrowUpToLine, X } from "lucide-react";
import type { ReactNode } from "react";
import { useRead, useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { ApiResponse } from "../../api/types.js";
import { Badge, Priority, type Tone } from "../../components/badges.js";
import { Button } from "../../components/button.js";
import { Disclosure } from "../../components/disclosure.js";
import { Form, TextField } from "../../components/form.js";
import { issueRoute } from "../../components/issue-link.js";
import { ErrorMessage } from "../../components/query-status.js";
import { Rows } from "../../components/rows.js";
import { RelativeTime } from "../../components/time.js";
import { Link } from "../../routing/route.js";
import { ChangeLink } from "./change-link.js";
import { checkedOn, shortId } from "./queue-words.js";
import { RecheckButton } from "./recheck-button.js";

type Queue = ApiResponse<"MergeQueueService/GetQueue">["queues"][number];
type Change = Queue["changes"][number];

const TONES: ReadonlyMap<string, Tone> = new Map([
  ["checking", "blue"],
  ["passed", "green"],
  ["landing", "green"],
  ["failed", "red"],
  ["conflict", "amber"],
]);

export function BranchQueue({ queue: { branch, changes, depth, red } }: { queue: Queue }): ReactNode {
  return (
    <section aria-label={`Queue of ${branch}`}>
      <h2>
        <bdi>{branch}</bdi> <span className="quiet">up to {depth} checked at once</span>
      </h2>
      {red && <FailingBranch red={red} />}
      <Rows items={changes}>{(change, index) => <ChangeRow key={change.run_id} {...{ change, index, branch }} />}</Rows>
    </section>
  );
}

function FailingBranch({ red }: { red: NonNullable<Queue["red"]> }): ReactNode {
  const { commit, since, issue_id, held_jobs } = red;
  return (
    <div className="callout red">
      <p>
        <strong>This branch fails its check</strong> at <code>{shortId(commit)}</code>. That was found{" "}
        <RelativeTime time={since} />.{" "}
        {issue_id && (
          <>
            <Link to={issueRoute(issue_id)} className="link">
              {issue_id}
            </Link>{" "}
            is filed for the repair.
          </>
        )}
      </p>
      {held_jobs.length > 0 && (
        <p>
          Held until it passes: <bdi>{held_jobs.join(", ")}</bdi>
        </p>
      )}
      <div className="buttons">
        <RecheckButton />
      </div>
    </div>
  );
}

function ChangeRow({ change, index, branch }: { change: Change; index: number; branch: string }): ReactNode {
  const { candidate, impact, moved_by, joined_at } = change;
  const state = candidate?.state ?? "waiting";
  return (
    <li>
      <span className="place quiet">{index + 1}</span>
      <ChangeLink change={change} />
      <Priority priority={String(impact)} />
      <Badge tone={TONES.get(state)}>{state}</Badge>
      <div className="buttons">
        <p className="quiet">
          {candidate && <bdi>{checkedOn(candidate, branch)}, </bdi>}
          joined <RelativeTime time={joined_at} />
          {moved_by && `, moved up by ${moved_by}`}
        </p>
        {state !== "landing" && <ChangeControls id={change.run_id} isFirst={index === 0} />}
      </div>
    </li>
  );
}

/** @param props.id The run's, so that a control cannot act on a later change of the same job. */
function ChangeControls({ id, isFirst }: { id: string; isFirst: boolean }): ReactNode {
  const { canWrite, canMaintain, account } = useRepository();
  const [move, remove] = [useWrite("MergeQueueService/MoveToFront"), useWrite("MergeQueueService/RemoveFromQueue")];
  const run = useRead("FleetService/GetFleet", {}).data?.running.find((it) => it.id === id);
  return (
    <>
      {canMaintain && !isFirst && (
        <Button Icon={ArrowUpToLine} label="Move to front" onClick={() => move.send({ id })} />
      )}
      {(canMaintain || (canWrite && run?.account === account)) && (
        <Disclosure Icon={X} label="Take out">
          {(close) => (
            <Form
              action="Take it out of the queue"
              write={remove}
              onSubmit={({ reason }) => remove.send({ id, reason }, close)}
              onCancel={close}
            >
              <TextField label="Reason" name="reason" placeholder="Optional. Its work is kept." />
            </Form>
          )}
        </Disclosure>
      )}
      <ErrorMessage error={move.error} />
    </>
  );
}

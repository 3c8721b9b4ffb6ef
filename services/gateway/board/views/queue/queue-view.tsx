import "./queue.css";
import type { ReactNode } from "react";
import { useRead } from "../../api/hooks.js";
import type { ApiResponse } from "../../api/types.js";
import { Badge, type Tone } from "../../components/badges.js";
import { Loaded } from "../../components/query-status.js";
import { Rows } from "../../components/rows.js";
import { RelativeTime } from "../../components/time.js";
import { BranchQueue } from "./branch-queue.js";
import { ChangeLink } from "./change-link.js";
import { checkedOn, shortId, whyItLeft } from "./queue-words.js";

type Queues = ApiResponse<"MergeQueueService/GetQueue">;

const TONES: ReadonlyMap<string, Tone> = new Map([
  ["landed", "green"],
  ["check_failed", "red"],
  ["review", "red"],
  ["conflict", "amber"],
]);

export function QueueView(): ReactNode {
  return (
    <Loaded query={useRead("MergeQueueService/GetQueue", {})}>
      {({ queues, departures, flaky }) => (
        <div className="page narrow queue">
          {queues.length === 0 && (
            <p className="placeholder">
              No change waits to land. With <code>land: merge</code>, finished work is checked and lands from here.
            </p>
          )}
          {queues.map((queue) => (
            <BranchQueue key={queue.branch} queue={queue} />
          ))}
          {departures.length > 0 && <Departures departures={departures} />}
          {flaky.length > 0 && <FlakyChecks flaky={flaky} />}
        </div>
      )}
    </Loaded>
  );
}

function Departures({ departures }: Pick<Queues, "departures">): ReactNode {
  return (
    <section aria-label="Left the queue">
      <h2>Left the queue</h2>
      <Rows items={departures}>
        {(left) => (
          <li key={`${left.run_id} ${left.left_at}`}>
            <ChangeLink change={left} />
            <Badge tone={TONES.get(left.reason)}>{whyItLeft(left)}</Badge>
            <p className="quiet">
              {left.candidate && <bdi>{checkedOn(left.candidate, left.branch)}, </bdi>}
              left <RelativeTime time={left.left_at} />
            </p>
            {left.detail && (
              <p className="detail" dir="auto">
                {left.detail}
              </p>
            )}
          </li>
        )}
      </Rows>
    </section>
  );
}

function FlakyChecks({ flaky }: Pick<Queues, "flaky">): ReactNode {
  return (
    <section aria-label="Flaky checks">
      <h2>
        Flaky checks <span className="quiet">the same files both failed and passed</span>
      </h2>
      <Rows items={flaky}>
        {(check) => (
          <li key={`${check.tree} ${check.found_at}`}>
            <ChangeLink change={{ ...check, title: `Tree ${shortId(check.tree)}` }} />
            <span className="quiet">
              <RelativeTime time={check.found_at} />
            </span>
          </li>
        )}
      </Rows>
    </section>
  );
}

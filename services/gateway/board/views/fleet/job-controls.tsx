import {
  Check,
  CircleDollarSign,
  type LucideIcon,
  MessageSquareReply,
  Navigation,
  RotateCcw,
  Square,
  Undo2,
  Workflow,
} from "lucide-react";
import type { ReactNode } from "react";
import type { InboxNeed } from "../../../../../libs/domain/triage/states.js";
import { useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { Job, Run } from "../../api/types.js";
import { Button } from "../../components/button.js";
import { Disclosure } from "../../components/disclosure.js";
import { Form, TextField } from "../../components/form.js";
import { ErrorMessage } from "../../components/query-status.js";
import { Link } from "../../routing/route.js";

// Each control is given the id of the run that the user has seen. The server refuses it if the job has a newer run.

const TEXT_CONTROLS = {
  Steer: { method: "FleetService/SteerRun", Icon: Navigation, field: "What to do instead", action: "Steer the agent" },
  Answer: {
    method: "FleetService/AnswerQuestion",
    Icon: MessageSquareReply,
    field: "Your answer",
    action: "Send answer",
  },
  Rework: { method: "FleetService/ReworkChange", Icon: Undo2, field: "What to change", action: "Send it back" },
} as const satisfies Record<string, { method: string; Icon: LucideIcon; field: string; action: string }>;

/** Returns what a job needs from a person, in the words of the inbox. */
export function needOf({ state, stuck_on, in_review, awaits_approval }: Job): InboxNeed | undefined {
  if (state !== "stuck") return state === "idle" && in_review ? "merge" : undefined;
  if (stuck_on === "plan") return "plan";
  if (awaits_approval) return "approval";
  if (stuck_on === "budget") return "grant";
  return stuck_on === "question" ? "answer" : stuck_on === "review" ? "review" : "retry";
}

/** The controls of a job that waits. Without a need it is backing off, and can be retried at once. */
export function JobControls(props: {
  id: string;
  needs: InboxNeed | undefined;
  digest?: string;
  issueId?: string;
}): ReactNode {
  const { id, needs, digest, issueId = "" } = props;
  const { canWrite, canMaintain } = useRepository();
  // A plan is approved only where it is shown.
  if (needs === "plan") {
    return (
      <Link to={{ view: "issue", id: issueId }} className="button primary">
        <Workflow /> See the plan
      </Link>
    );
  }
  if (!canWrite) return null;
  if (needs === "close") return <CloseButton id={id} />;
  if (needs === "answer") return <TextControl key={id} id={id} label="Answer" />;
  return (
    <>
      {needs === "approval" && canMaintain && <ApproveButton id={id} digest={digest} />}
      {needs === "grant" && canMaintain && <GrantControl id={id} />}
      {needs !== "approval" && needs !== "merge" && <RetryButton id={id} />}
      {needs && <TextControl key={id} id={id} label="Rework" />}
    </>
  );
}

export function RunningControls({ run }: { run: Run }): ReactNode {
  const { canWrite, canMaintain, account } = useRepository();
  const stop = useWrite("FleetService/StopJob");
  if (!canWrite) return null;
  return (
    <>
      {run.steerable && run.role === "implementer" && <TextControl id={run.id} label="Steer" />}
      {(canMaintain || run.account === account) && (
        <Disclosure Icon={Square} label="Stop">
          {(close) => (
            <Form
              action="Stop the agent"
              write={stop}
              onSubmit={({ reason }) => stop.send({ id: run.id, reason }, close)}
              onCancel={close}
            >
              <TextField label="Reason" name="reason" placeholder="Optional. Its work is kept." />
            </Form>
          )}
        </Disclosure>
      )}
    </>
  );
}

function TextControl({ id, label }: { id: string; label: keyof typeof TEXT_CONTROLS }): ReactNode {
  const { method, Icon, field, action } = TEXT_CONTROLS[label];
  const write = useWrite(method);
  return (
    <Disclosure Icon={Icon} label={label}>
      {(close) => (
        <Form action={action} write={write} onSubmit={({ text }) => write.send({ id, text }, close)} onCancel={close}>
          <label>
            {field} <textarea name="text" required dir="auto" />
          </label>
        </Form>
      )}
    </Disclosure>
  );
}

function GrantControl({ id }: { id: string }): ReactNode {
  const write = useWrite("FleetService/RetryJob");
  return (
    <Disclosure Icon={CircleDollarSign} label="Grant more">
      {(close) => (
        <Form
          action="Grant and go on"
          write={write}
          onSubmit={({ dollars }) => write.send({ id, grant_usd: Number(dollars) }, close)}
          onCancel={close}
        >
          <label>
            Dollars <input name="dollars" type="number" min="0.01" step="0.01" required />
          </label>
        </Form>
      )}
    </Disclosure>
  );
}

function RetryButton({ id }: { id: string }): ReactNode {
  const retry = useWrite("FleetService/RetryJob");
  return (
    <>
      <Button Icon={RotateCcw} label="Retry" onClick={() => retry.send({ id })} />
      <ErrorMessage error={retry.error} />
    </>
  );
}

function CloseButton({ id }: { id: string }): ReactNode {
  const close = useWrite("TrackerService/CloseIssue");
  return (
    <>
      <Button Icon={Check} label="Close the epic" className="primary" onClick={() => close.send({ id })} />
      <ErrorMessage error={close.error} />
    </>
  );
}

function ApproveButton({ id, digest }: { id: string; digest: string | undefined }): ReactNode {
  const approve = useWrite("FleetService/ApproveChange");
  return (
    <>
      <Button Icon={Check} label="Approve" className="primary" onClick={() => approve.send({ id, digest })} />
      <ErrorMessage error={approve.error} />
    </>
  );
}

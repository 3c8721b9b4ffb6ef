import { AlarmClockOff, CircleCheck, Hand, Link2, Pencil, RotateCcw, Undo2, Workflow } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { useWrite } from "../../api/hooks.js";
import { hasReason } from "../../api/post.js";
import { useRepository } from "../../api/repository.js";
import type { Card, Claim, Issue } from "../../api/types.js";
import { holderName } from "../../components/badges.js";
import { Button } from "../../components/button.js";
import { Disclosure } from "../../components/disclosure.js";
import { Form, TextField } from "../../components/form.js";
import { IssueLink } from "../../components/issue-link.js";
import { OpenChildrenWarning } from "../../components/open-children-warning.js";
import { ErrorMessage } from "../../components/query-status.js";
import { Link } from "../../routing/route.js";
import { LinkForm } from "./edges.js";
import { Editor } from "./editor.js";

interface Props {
  readonly issue: Issue;
  readonly claim: Claim | null;
  readonly openChildren: number;
}

export function Actions({ issue, claim, openChildren }: Props): ReactNode {
  const { id: repositoryId, account, canWrite, canMaintain } = useRepository();
  const { id, category } = issue;
  const [claiming, reopening] = [useWrite("TrackerService/ClaimWork"), useWrite("TrackerService/ReopenIssue")];
  const updating = useWrite("TrackerService/UpdateIssue");
  const endDeferral = (): void =>
    updating.send({ id, fields: { defer_until: "", ...(issue.status === "deferred" && { status: "open" }) } });
  const [unblocked, setUnblocked] = useState<readonly Card[]>([]);
  const clearClaimError = useEffectEvent(claiming.clearError);
  useEffect(() => {
    if (issue.ready) clearClaimError();
  }, [issue.ready]);
  const canClose = canWrite && category !== "closed" && (!claim || claim.account === account || canMaintain);
  // The board sends no heartbeats, so it takes a lease that never expires.
  const claimIssue = (): void =>
    claiming.send({ id, ttl: "0" }, ({ lease }) => localStorage.setItem(leaseKey(repositoryId, id), lease?.id ?? ""));

  return (
    <div className="buttons">
      {canWrite && issue.ready && <Button Icon={Hand} label="Claim" className="primary" onClick={claimIssue} />}
      {canClose && (
        <Disclosure Icon={CircleCheck} label="Close">
          {(close) => (
            <CloseOrReleaseForm
              action="Close issue"
              {...{ issue, claim, openChildren, close }}
              onUnblocked={setUnblocked}
            />
          )}
        </Disclosure>
      )}
      {canClose && category === "in_progress" && (
        <Disclosure Icon={Undo2} label="Release">
          {(close) => (
            <CloseOrReleaseForm
              action="Release issue"
              {...{ issue, claim, openChildren, close }}
              onUnblocked={setUnblocked}
            />
          )}
        </Disclosure>
      )}
      {canWrite && category === "closed" && (
        <Button Icon={RotateCcw} label="Reopen" onClick={() => reopening.send({ id })} />
      )}
      {canWrite && (
        <>
          <Disclosure Icon={Pencil} label="Edit">
            {(close) => <Editor {...{ issue, claim, close }} />}
          </Disclosure>
          <Disclosure Icon={Link2} label="Link">
            {(close) => <LinkForm id={id} close={close} />}
          </Disclosure>
        </>
      )}
      {canWrite &&
        category === "open" &&
        (issue.status === "deferred" || Date.parse(issue.defer_until) > Date.now()) && (
          <Button Icon={AlarmClockOff} label="End deferral" onClick={endDeferral} />
        )}
      <Link to={{ view: "graph", id }} className="button">
        <Workflow /> Show in graph
      </Link>
      <ErrorMessage error={claiming.error ?? reopening.error ?? updating.error} />
      {category === "closed" && unblocked.length > 0 && (
        <output className="disclosure callout green">
          <strong>Now ready</strong>
          {unblocked.map((card) => (
            <IssueLink key={card.id} id={card.id} title={card.title} />
          ))}
        </output>
      )}
    </div>
  );
}

interface CloseOrReleaseProps extends Props {
  readonly action: "Close issue" | "Release issue";
  close(): void;
  onUnblocked(cards: readonly Card[]): void;
}

function CloseOrReleaseForm({
  issue: { id },
  claim,
  openChildren,
  action,
  close,
  onUnblocked,
}: CloseOrReleaseProps): ReactNode {
  const { id: repositoryId, account } = useRepository();
  const write = useWrite(action === "Close issue" ? "TrackerService/CloseIssue" : "TrackerService/ReleaseIssue");
  const isOwnClaim = claim?.account === account && claim.agent === "board" && !hasReason(write.error, "lease_lost");
  const lease = (isOwnClaim && localStorage.getItem(leaseKey(repositoryId, id))) || "";
  const force = claim !== null && lease === "";
  const submit = ({ reason }: Record<string, string>): void =>
    write.send({ id, reason, lease, force }, (response) => {
      localStorage.removeItem(leaseKey(repositoryId, id));
      onUnblocked("unblocked" in response ? response.unblocked : []);
      close();
    });
  return (
    <Form action={action} write={write} onSubmit={submit} onCancel={close}>
      {force && (
        <p className="callout amber">This ends the claim of {holderName(claim)} and is recorded in the history.</p>
      )}
      {action === "Close issue" && <OpenChildrenWarning count={openChildren} />}
      <TextField label="Reason" name="reason" placeholder="Optional" />
    </Form>
  );
}

/** The browser stores each lease that it takes, so that users can close their own claims without `force`. */
function leaseKey(repositoryId: string, id: string): string {
  return `muster.lease.${repositoryId}.${id}`;
}

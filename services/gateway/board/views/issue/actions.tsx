import { CircleCheck, Hand, Link2, Pencil, RotateCcw, Undo2, Workflow } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Card, Claim } from "../../../../../libs/contracts/index.js";
import { useWrite } from "../../api/hooks.js";
import { isRefused } from "../../api/post.js";
import { useRepository } from "../../api/repository.js";
import { Form, Opener } from "../../components/form.js";
import { IssueLink } from "../../components/issue-link.js";
import { Problem } from "../../components/query-status.js";
import { Link } from "../../routing/route.js";
import { LinkForm } from "./edges.js";
import { Editor } from "./editor.js";
import type { Issue } from "./fields.js";
import { forgetLease, keepLease, leaseOf } from "./leases.js";

interface Props {
  readonly issue: Issue;
  readonly claim: Claim | null;
}

export function Actions({ issue, claim }: Props): ReactNode {
  const { id: repositoryId, account, canWrite, canMaintain } = useRepository();
  const { id, category } = issue;
  const [claiming, reopening] = [useWrite("TrackerService/ClaimWork"), useWrite("TrackerService/ReopenIssue")];
  const [unblocked, setUnblocked] = useState<readonly Card[]>([]);
  const canEnd = canWrite && category !== "closed" && (!claim || claim.account === account || canMaintain);
  // A person sends no heartbeats, so their lease has no end.
  const take = (): void => claiming.send({ id, ttl: "0" }, ({ lease }) => keepLease(repositoryId, id, lease?.id ?? ""));

  return (
    <div className="buttons">
      {canWrite && issue.ready && (
        <button type="button" className="primary" onClick={take}>
          <Hand /> Claim
        </button>
      )}
      {canEnd && (
        <Opener Icon={CircleCheck} label="Close">
          {(close) => <EndForm action="Close issue" {...{ issue, claim, close }} onUnblocked={setUnblocked} />}
        </Opener>
      )}
      {canEnd && category === "in_progress" && (
        <Opener Icon={Undo2} label="Release">
          {(close) => <EndForm action="Release issue" {...{ issue, claim, close }} onUnblocked={setUnblocked} />}
        </Opener>
      )}
      {canWrite && category === "closed" && (
        <button type="button" onClick={() => reopening.send({ id })}>
          <RotateCcw /> Reopen
        </button>
      )}
      {canWrite && (
        <Opener Icon={Pencil} label="Edit">
          {(close) => <Editor {...{ issue, claim, close }} />}
        </Opener>
      )}
      {canWrite && (
        <Opener Icon={Link2} label="Link">
          {(close) => <LinkForm id={id} close={close} />}
        </Opener>
      )}
      <Link to={{ view: "graph", id }} className="button">
        <Workflow /> Show in graph
      </Link>
      <Problem error={claiming.error ?? reopening.error} />
      {category === "closed" && unblocked.length > 0 && (
        <output className="opened callout green">
          <strong>Now ready</strong>
          {unblocked.map((card) => (
            <IssueLink key={card.id} id={card.id} title={card.title} />
          ))}
        </output>
      )}
    </div>
  );
}

interface EndProps extends Props {
  readonly action: "Close issue" | "Release issue";
  close(): void;
  onUnblocked(cards: readonly Card[]): void;
}

function EndForm({ issue: { id }, claim, action, close, onUnblocked }: EndProps): ReactNode {
  const { id: repositoryId, account } = useRepository();
  const write = useWrite(action === "Close issue" ? "TrackerService/CloseIssue" : "TrackerService/ReleaseIssue");
  const mayHold = claim?.account === account && claim.agent === "board" && !isRefused(write.error, "lease_lost");
  const lease = mayHold ? leaseOf(repositoryId, id) : "";
  const force = claim !== null && lease === "";
  const end = ({ reason }: Record<string, string>): void =>
    write.send({ id, reason, lease, force }, (answer) => {
      forgetLease(repositoryId, id);
      onUnblocked("unblocked" in answer ? answer.unblocked : []);
      close();
    });
  return (
    <Form action={action} write={write} onSubmit={end} onCancel={close}>
      {force && (
        <p className="callout amber">This ends the claim of {claim.agent || claim.account}, and the history says so.</p>
      )}
      <label>
        Reason <input name="reason" placeholder="Optional" />
      </label>
    </Form>
  );
}

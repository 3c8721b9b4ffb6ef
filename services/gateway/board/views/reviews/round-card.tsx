import "./reviews.css";
import type { ReactNode } from "react";
import type { Json } from "../../../../../libs/client/json-methods.js";
import type { Finding, Round } from "../../../../../libs/contracts/index.js";
import { useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import { Badge, spoken, type Tone } from "../../components/badges.js";
import { Form, Opener } from "../../components/form.js";
import { Markdown } from "../../components/markdown.js";
import { When } from "../../components/time.js";

const TONES: ReadonlyMap<string, Tone> = new Map([
  ["passed", "green"],
  ["fixes_required", "amber"],
  ["blocked", "red"],
  ["MODERATE", "amber"],
  ["MAJOR", "red"],
]);

/** @param isSuperseded The same gate has judged the change again since. */
export function RoundCard({ round, isSuperseded }: { round: Json<Round>; isSuperseded?: boolean }): ReactNode {
  const { canMaintain } = useRepository();
  const { verdict, state, stuck, finished_at } = round;
  if (!verdict) return null;
  const { gate, digest, findings } = verdict;
  const canOverrule = canMaintain && !isSuperseded && state !== "passed";
  return (
    <details className="round panel" open={!isSuperseded && findings.length > 0}>
      <summary className="line">
        <Badge tone={TONES.get(state)}>{spoken(state)}</Badge>
        {stuck && <Badge tone="red">out of rounds</Badge>}
        <strong>{gate}</strong>
        <span className="quiet">
          {verdict.unreviewed_fix ? "fix, not reviewed again" : `round ${verdict.round}`} · {findings.length || "no"}{" "}
          {findings.length === 1 ? "finding" : "findings"}
        </span>
        <span className="quiet end">
          <When time={finished_at} />
        </span>
      </summary>
      {findings.map((finding) => (
        <FindingRow key={finding.number} finding={finding} digest={digest} canWaive={canOverrule} />
      ))}
      <footer>
        {verdict.notes && <Markdown text={verdict.notes} />}
        <p className="quiet">
          {[verdict.advisory && "advisory", verdict.attestation, verdict.reviewer, `run by ${verdict.account}`]
            .filter(Boolean)
            .join(" · ")}
        </p>
        {canOverrule && stuck && (
          <div className="buttons">
            <Opener label="Grant more rounds">{(close) => <Overrule digest={digest} close={close} />}</Opener>
          </div>
        )}
      </footer>
    </details>
  );
}

function FindingRow({ finding, digest, canWaive }: { finding: Finding; digest: string; canWaive: boolean }): ReactNode {
  const { number, grade, path, line, text, waived_by, waiver_reason } = finding;
  return (
    <div className="finding">
      <div className="buttons">
        <Badge tone={waived_by ? "grey" : TONES.get(grade)}>{grade}</Badge>
        <bdi className="id">{line > 0 ? `${path}:${line}` : path}</bdi>
        {canWaive && !waived_by && grade !== "MINOR" && (
          <Opener label="Waive">{(close) => <Overrule digest={digest} finding={number} close={close} />}</Opener>
        )}
      </div>
      <Markdown text={text} />
      {waived_by && (
        <p className="quiet">
          Waived by {waived_by}: {waiver_reason}
        </p>
      )}
    </div>
  );
}

/** Waives the finding or, without one, grants new rounds. Both go on the record with a reason. */
function Overrule({ digest, finding, close }: { digest: string; finding?: number; close(): void }): ReactNode {
  const write = useWrite(finding ? "ReviewGateService/WaiveFindings" : "ReviewGateService/GrantRounds");
  return (
    <Form
      action={finding ? "Waive finding" : "Grant rounds"}
      write={write}
      onSubmit={({ reason }) => write.send({ digest, reason, ...(finding && { findings: [finding] }) }, close)}
      onCancel={close}
    >
      <label>
        Reason <input name="reason" required />
      </label>
    </Form>
  );
}

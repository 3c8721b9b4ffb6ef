import { CriteriaList } from "./criteria-list.js";
import "./reviews.css";
import type { ReactNode } from "react";
import { useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { Finding, Round } from "../../api/types.js";
import { Badge, humanize, type Tone } from "../../components/badges.js";
import { Disclosure } from "../../components/disclosure.js";
import { Form, TextField } from "../../components/form.js";
import { Markdown } from "../../components/markdown.js";
import { RunLink } from "../../components/run-link.js";
import { RelativeTime } from "../../components/time.js";

const TONES: ReadonlyMap<Round["state"] | Finding["grade"], Tone> = new Map([
  ["passed", "green"],
  ["fixes_required", "amber"],
  ["blocked", "red"],
  ["MODERATE", "amber"],
  ["MAJOR", "red"],
]);

/** @param isSuperseded Whether the same gate has reviewed the change again since this round. */
export function RoundCard({ round, isSuperseded }: { round: Round; isSuperseded?: boolean }): ReactNode {
  const { canMaintain } = useRepository();
  const { verdict, state, stuck, finished_at } = round;
  if (!verdict) return null;
  const { digest, findings, run_id } = verdict;
  const canOverride = canMaintain && !isSuperseded && state !== "passed";
  return (
    <details className="round panel" open={!isSuperseded && (findings.length > 0 || Boolean(verdict.acceptance))}>
      <summary className="line">
        <RoundStatus round={round} />
        <span className="quiet end">
          <RelativeTime time={finished_at} />
        </span>
      </summary>
      <CriteriaList acceptance={verdict.acceptance} />
      {findings.map((finding) => (
        <FindingRow key={finding.number} finding={finding} digest={digest} canWaive={canOverride} runId={run_id} />
      ))}
      <footer>
        {verdict.notes && <Markdown text={verdict.notes} />}
        <p className="quiet">
          {[verdict.advisory && "advisory", verdict.attestation, verdict.reviewer, `run by ${verdict.account}`]
            .filter(Boolean)
            .join(" · ")}
        </p>
        {(run_id || (canOverride && stuck)) && (
          <div className="buttons">
            <RunLink id={run_id} label="See the run" />
            {canOverride && stuck && <GrantRounds digest={digest} />}
          </div>
        )}
      </footer>
    </details>
  );
}

export function RoundStatus({ round: { verdict, state, stuck } }: { round: Round }): ReactNode {
  if (!verdict) return null;
  const { gate, findings } = verdict;
  return (
    <>
      <Badge tone={TONES.get(state)}>{humanize(state)}</Badge>
      {stuck && <Badge tone="red">out of rounds</Badge>}
      <strong>{gate}</strong>
      <span className="quiet">
        {verdict.unreviewed_fix ? "fix, not reviewed again" : `round ${verdict.round}`} · {findings.length || "no"}{" "}
        {findings.length === 1 ? "finding" : "findings"}
      </span>
    </>
  );
}

export function GrantRounds({ digest }: { digest: string }): ReactNode {
  return <Disclosure label="Grant more rounds">{(close) => <OverrideForm digest={digest} close={close} />}</Disclosure>;
}

/** @param runId The run whose diff the finding links to. */
export function FindingRow(props: { finding: Finding; digest: string; canWaive: boolean; runId?: string }): ReactNode {
  const { finding, digest, canWaive, runId = "" } = props;
  const { number, grade, path, line, text, waived_by, waiver_reason } = finding;
  return (
    <div className="finding">
      <div className="buttons">
        <Badge tone={waived_by ? "grey" : TONES.get(grade)}>{grade}</Badge>
        <bdi className="id">{line > 0 ? `${path}:${line}` : path}</bdi>
        <RunLink id={runId} file={path} label="See the code" />
        {canWaive && !waived_by && grade !== "MINOR" && (
          <Disclosure label="Waive">
            {(close) => <OverrideForm digest={digest} finding={number} close={close} />}
          </Disclosure>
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

/** Waives `finding` if it is given, and otherwise grants more rounds. Both record a reason. */
function OverrideForm({ digest, finding, close }: { digest: string; finding?: number; close(): void }): ReactNode {
  const write = useWrite(finding ? "ReviewGateService/WaiveFindings" : "ReviewGateService/GrantRounds");
  return (
    <Form
      action={finding ? "Waive finding" : "Grant rounds"}
      write={write}
      onSubmit={({ reason }) => write.send({ digest, reason, ...(finding && { findings: [finding] }) }, close)}
      onCancel={close}
    >
      <TextField label="Reason" name="reason" required />
    </Form>
  );
}

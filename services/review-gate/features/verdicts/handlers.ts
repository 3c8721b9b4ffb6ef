import { invalidArgument } from "../../../../libs/contracts/arguments.js";
import {
  GrantRoundsResponse,
  type ReviewGateServiceDefinition,
  SubmitFixResponse,
  type Verdict,
  WaiveFindingsResponse,
} from "../../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import { firstName } from "../../../../libs/domain/access/repository-names.js";
import type { Bus } from "../../../../libs/server/bus/bus.js";
import type { Call, Handlers } from "../../../../libs/server/bus/call.js";
import { gateHistory } from "../../model/change.js";
import { decideFix, verdictToFix } from "../../model/decide-fix.js";
import { outcomeOf } from "../../model/decide-round.js";
import { decideWaiver, readReason } from "../../model/decide-waiver.js";
import { readGate } from "../../model/gate.js";
import { resultOf, resultWithoutVerdict, signedResult } from "../../model/gate-result.js";
import { systemPrompt } from "../../model/prompts/system.js";
import { decideSubmission } from "../../model/submission.js";
import { loadSubmission } from "../../store/load-submission.js";
import { type ReviewStore, ReviewView } from "../../store/review-view.js";
import { readKeys } from "../../store/signing-keys.js";
import { readSubmissionWithIssue } from "../read-issue.js";
import { restartJob } from "./restart-job.js";

type Names = "getVerdict" | "submitFix" | "waiveFindings" | "grantRounds" | "renderPrompt";

/** The calls about verdicts that need no model. */
export function verdictHandlers(
  store: ReviewStore,
  bus: Bus,
): Pick<Handlers<typeof ReviewGateServiceDefinition>, Names> {
  const restartJobOf = async (digest: string, call: Call): Promise<void> =>
    restartJob(bus, await requireVerdict(new ReviewView(store.db, call.repository.id), digest), call);
  return {
    async getVerdict(request, call) {
      const submission = await readSubmissionWithIssue(bus, request, call);
      if (submission.files.length === 0) return { result: resultWithoutVerdict(submission), to_fix: undefined };
      const view = new ReviewView(store.db, call.repository.id);
      const current = await loadSubmission(view, submission);
      // A reader gets the author's self-attested verdict, even if the reader's own review would be independent.
      const verdict =
        current.verdict ?? (current.gate.independent ? undefined : (await view.verdicts(current.digest))[0]);
      const result = resultOf(current, outcomeOf({ ...current, verdict }), (await readKeys(store.db)).current);
      return { result, to_fix: verdictToFix(current) };
    },

    async submitFix(request, call) {
      const submission = await readSubmissionWithIssue(bus, request, call);
      if (submission.files.length === 0) return { result: resultWithoutVerdict(submission) };
      return store.command(call, SubmitFixResponse, async ({ trx, view, append }) => {
        const current = await loadSubmission(view, submission);
        const { outcome, events } = decideFix(current, request.fix);
        await append(...decideSubmission(current), ...events);
        return { result: resultOf(current, outcome, (await readKeys(trx)).current) };
      });
    },

    async waiveFindings({ gate, digest, findings, reason }, call) {
      const { current: key } = await readKeys(store.db);
      const response = await store.command(call, WaiveFindingsResponse, async ({ view, append }) => {
        const verdict = await requireVerdict(view, digest);
        if (gate && gate !== verdict.gate) {
          throw invalidArgument("gate", `That digest belongs to the gate ${verdict.gate}: name that gate.`);
        }
        await append(...decideWaiver(verdict, findings, call.actor.account, readReason(reason)));
        return { result: signedResult(firstName(call.repository), await requireVerdict(view, digest), key) };
      });
      if (response.result?.state !== "blocked") await restartJobOf(digest, call);
      return response;
    },

    async grantRounds(request, call) {
      const response = await store.command(call, GrantRoundsResponse, async ({ view, append }) => {
        const reason = readReason(request.reason);
        const { change, gate } = await requireVerdict(view, request.digest);
        if (gateHistory(await view.change(change), gate).failedRounds > 0) {
          await append({ $case: "rounds_granted", value: { change, gate, reason } });
        }
        return { change, gate };
      });
      await restartJobOf(request.digest, call);
      return response;
    },

    renderPrompt: async ({ gate }) => ({ prompt: systemPrompt(readGate(gate)) }),
  };
}

async function requireVerdict(view: ReviewView, digest: string): Promise<Verdict> {
  const [verdict] = /^[0-9a-f]{64}$/.test(digest) ? await view.verdicts(digest) : [];
  if (verdict) return verdict;
  const message = `No verdict has the digest ${quote(digest)}: review the change first, or copy the whole digest from its result.`;
  throw new Refusal("not_found", message, { digest });
}

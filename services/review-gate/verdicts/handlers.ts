import {
  GrantRoundsResponse,
  type ReviewGateServiceDefinition,
  SubmitFixResponse,
  type Verdict,
  WaiveFindingsResponse,
} from "../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { readPublicKey } from "../../../libs/domain/verdicts/public-key.js";
import type { Handlers } from "../../../libs/server/bus/call.js";
import { invalid, readGate } from "../gate.js";
import { systemPrompt } from "../prompts/system.js";
import { type ReviewStore, ReviewView } from "../review-view.js";
import { standingWith } from "../rounds/change.js";
import { decideFix, verdictToFix } from "../rounds/decide-fix.js";
import { outcomeOf } from "../rounds/decide-round.js";
import { loadCase, readSubmission, recordSubmission } from "../rounds/submission.js";
import { decideWaiver, readReason } from "./decide-waiver.js";
import type { Signer } from "./signer.js";
import { prepareKey, rotateKey } from "./signing-keys.js";

type Names =
  | "getVerdict"
  | "submitFix"
  | "waiveFindings"
  | "grantRounds"
  | "renderPrompt"
  | "getPublicKey"
  | "prepareKey"
  | "rotateKey";

/** The calls that need no model. */
export function verdictHandlers(
  store: ReviewStore,
  signer: Signer,
): Pick<Handlers<typeof ReviewGateServiceDefinition>, Names> {
  return {
    async getVerdict(request, call) {
      const submission = readSubmission(request, call);
      if (submission.files.length === 0) return { result: signer.resultOf(submission, {}), to_fix: undefined };
      await signer.refresh();
      const view = new ReviewView(store.db, call.repository.id);
      const now = await loadCase(view, submission);
      // Whoever only looks is told what the author would be, also where they could give a verdict of their own.
      const verdict = now.verdict ?? (now.gate.independent ? undefined : (await view.verdicts(now.digest))[0]);
      return { result: signer.resultOf(now, outcomeOf({ ...now, verdict })), to_fix: verdictToFix(now) };
    },

    async submitFix(request, call) {
      const submission = readSubmission(request, call);
      if (submission.files.length === 0) return { result: signer.resultOf(submission, {}) };
      await signer.refresh();
      return store.command(call, SubmitFixResponse, async ({ view, append }) => {
        const now = await loadCase(view, submission);
        const { outcome, events } = decideFix(now, request.fix);
        await append(...recordSubmission(now), ...events);
        return { result: signer.resultOf(now, outcome) };
      });
    },

    async waiveFindings({ gate, digest, findings, reason }, call) {
      await signer.refresh();
      return store.command(call, WaiveFindingsResponse, async ({ view, append }) => {
        const verdict = await requireVerdict(view, digest);
        if (gate && gate !== verdict.gate) {
          throw invalid("gate", `That digest is of the gate ${verdict.gate}: name that gate, or give another digest.`);
        }
        await append(...decideWaiver(verdict, findings, call.actor.account, readReason(reason)));
        return { result: signer.present(call.repository.full_name, await requireVerdict(view, digest)) };
      });
    },

    grantRounds: (request, call) =>
      store.command(call, GrantRoundsResponse, async ({ view, append }) => {
        const reason = readReason(request.reason);
        const { change, gate } = await requireVerdict(view, request.digest);
        if (standingWith(await view.change(change), gate).failedRounds > 0) {
          await append({ $case: "rounds_granted", value: { change, gate, reason } });
        }
        return { change, gate };
      }),

    renderPrompt: async ({ gate }) => ({ prompt: systemPrompt(readGate(gate)) }),

    async getPublicKey(_request, { repository: { full_name } }) {
      await signer.refresh();
      return { key: signer.publicKey(full_name).text, next_key: signer.nextPublicKey(full_name)?.text ?? "" };
    },

    prepareKey: () => prepareKey(store.db).then(() => ({})),
    rotateKey: async ({ key }) => rotateKey(store.db, readPublicKey(key)).then(() => ({})),
  };
}

async function requireVerdict(view: ReviewView, digest: string): Promise<Verdict> {
  const [verdict] = /^[0-9a-f]{64}$/.test(digest) ? await view.verdicts(digest) : [];
  if (verdict) return verdict;
  const message = `No verdict has the digest ${quote(digest)}: review the change first, or copy the whole digest from its result.`;
  throw new Refusal("not_found", message, { digest });
}

import { SETTINGS_FILE } from "../../client/checkout.js";
import { decodeText, NotTextError } from "../../common/files/text-decoder.js";
import { treePath } from "../../common/files/tree-path.js";
import type { GateDefinition } from "../../contracts/index.js";
import { ignoring, quote, Refusal } from "../../contracts/refusal.js";
import { parseCheckoutSettings } from "../../domain/settings/checkout-settings.js";
import type { RunnerSettings } from "../../domain/settings/runner-settings.js";
import { type PublicKey, readPublicKey } from "../../domain/verdicts/public-key.js";
import { readCommit } from "../git/history.js";
import { findCommit, type Repository } from "../git/repository.js";
import { readTreeFiles } from "../git/tree-files.js";
import { gitPathspecs } from "./pathspecs.js";

export interface Gate {
  readonly definition: GateDefinition;
  /** The gate's paths as git pathspecs. */
  readonly pathspecs: readonly string[];
  readonly runnerName: string;
  readonly runner: RunnerSettings;
}

/** The review settings in one commit, which apply to the changes that are made on top of it. */
export interface Policy {
  /** The commit or tree that the policy was read from. */
  readonly revision: string;
  /** `owner/name`, if muster.yaml sets it. */
  readonly repository: string | undefined;
  readonly gates: readonly Gate[];
  readonly keys: readonly PublicKey[];
  /** The files that define the policy: muster.yaml, docs, templates and runners' scripts. */
  readonly files: readonly string[];
}

/** How an error message refers to an uncommitted tree, whose id would mean nothing to the user. */
export const IN_THIS_CHANGE = "in this change";

export async function readPolicy(
  repository: Repository,
  revision: string,
  location = `in ${revision.slice(0, 12)}`,
): Promise<Policy> {
  const settingsFile = (await readTreeFiles(repository, revision, [SETTINGS_FILE])).get(SETTINGS_FILE);
  const settings = settingsFile ? parseCheckoutSettings(`${SETTINGS_FILE} ${location}`, settingsFile.bytes) : {};
  const entries = Object.entries(settings.gates ?? {}).map(([name, gate]) => ({
    name,
    gate,
    runner: settings.runners?.[gate.runner] as RunnerSettings,
  }));
  const wanted = entries.flatMap(({ gate, runner }) =>
    [...gate.docs, gate.prompt ?? [], commandOf(runner).flatMap((word) => treePath(word) ?? [])].flat(),
  );
  const files = await readTreeFiles(repository, revision, [...new Set(wanted)]);

  const textOf = (gate: string, path: string): string => {
    const refusal = (problem: string): Refusal =>
      new Refusal("invalid_argument", `The gate ${gate} needs ${quote(path)} ${location}, and ${problem}.`, {
        file: path,
      });
    const file = files.get(path);
    if (!file) throw refusal(`there is no such file: add it, or correct ${SETTINGS_FILE}`);
    try {
      return decodeText(file.bytes).replace(/\r\n?/g, "\n");
    } catch (error) {
      throw error instanceof NotTextError ? refusal(error.message) : error;
    }
  };
  const gates = entries.map(({ name, gate, runner }): Gate => {
    const { prompt, runner: runnerName, intent_judge, ...others } = gate;
    const { max_rounds = 0, max_fix_lines = 0, max_diff_bytes = 0, ...rest } = others;
    const docs = gate.docs.map((path) => ({ path, text: textOf(name, path) }));
    const template = prompt ? textOf(name, prompt) : "";
    const limits = { max_rounds, max_fix_lines, max_diff_bytes };
    const definition = { ...rest, ...limits, name, docs, template, skip_intent_judge: !intent_judge };
    return { definition, pathspecs: gitPathspecs(gate.paths), runnerName, runner };
  });
  return {
    revision,
    repository: settings.repository,
    gates,
    keys: (settings.keys ?? []).map(readPublicKey),
    files: [...new Set([settingsFile ?? [], ...files.values()].flat().flatMap(({ paths }) => paths))],
  };
}

/** Returns undefined if the policy in that revision is invalid. */
export function tryPolicy(repository: Repository, revision: string): Promise<Policy | undefined> {
  return readPolicy(repository, revision).catch(ignoring("invalid_argument"));
}

/** Returns the policy of a commit or, if that is invalid, the nearest valid one along its first parents. */
export async function lastValidPolicy(repository: Repository, commit: string): Promise<Policy | undefined> {
  for (let id: string | undefined = commit; id; id = (await readCommit(repository, id)).parents[0]) {
    if (id !== commit && !(await findCommit(repository, id))) {
      const message =
        "The base's gates are invalid, and this shallow clone lacks the earlier ones: run git fetch --unshallow.";
      throw new Refusal("invalid_argument", message);
    }
    const policy = await tryPolicy(repository, id);
    if (policy) return policy;
  }
  return undefined;
}

/** The named gates, or all if none is named. */
export function selectGates({ gates }: Policy, names: readonly string[]): readonly Gate[] {
  const known = gates.map(({ definition }) => definition.name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const remedy = known.length > 0 ? `choose from ${known.join(", ")}` : `add it to ${SETTINGS_FILE}, and commit that`;
    throw new Refusal("not_found", `The base of the change has no gate ${quote(unknown)}: ${remedy}.`);
  }
  return names.length === 0 ? gates : gates.filter(({ definition }) => names.includes(definition.name));
}

export function commandOf(runner: RunnerSettings): readonly string[] {
  return ("command" in runner && runner.command) || [];
}

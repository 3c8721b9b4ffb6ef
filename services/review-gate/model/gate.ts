import { invalidArgument } from "../../../libs/contracts/arguments.js";
import type { ChangedFile, GateDefinition } from "../../../libs/contracts/index.js";
import { quote } from "../../../libs/contracts/refusal.js";
import { GATE_NAME, GATE_NAME_HINT } from "../../../libs/domain/verdicts/gate-name.js";

export function limitsOf(gate: GateDefinition): Record<"maxRounds" | "maxFixLines" | "maxDiffBytes", number> {
  return {
    maxRounds: gate.max_rounds || 4,
    maxFixLines: gate.max_fix_lines || 100,
    maxDiffBytes: gate.max_diff_bytes || 400_000,
  };
}

export function readGate(gate: GateDefinition | undefined): GateDefinition {
  if (!gate) throw invalidArgument("gate", "gate is missing: give the gate's definition.");
  if (!GATE_NAME.test(gate.name))
    throw invalidArgument("gate", `${quote(gate.name)} is not a name: ${GATE_NAME_HINT}.`);
  return gate;
}

const MODE = /^[0-7]{6}$/;
const OBJECT_ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/;

export function checkFiles(files: readonly ChangedFile[]): void {
  const seen = new Set<string>();
  for (const { path, old_mode, new_mode, old_blob, new_blob } of files) {
    if (path === "" || seen.has(path))
      throw invalidArgument("files", `files lists ${quote(path)}: name each file once.`);
    seen.add(path);
    if (!MODE.test(old_mode) || !MODE.test(new_mode) || !OBJECT_ID.test(old_blob) || !OBJECT_ID.test(new_blob)) {
      throw invalidArgument(
        "files",
        `${quote(path)} lacks a mode or a whole blob id: give them as git diff-tree does.`,
      );
    }
  }
}

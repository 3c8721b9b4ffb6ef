import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Ajv } from "ajv";
import { parse } from "yaml";
import { commandWords, flagName, GLOBAL_OPTIONS } from "../../libs/cli/framework/command.js";
import { parseCommandLine } from "../../libs/cli/framework/parse-command-line.js";
import { createClient } from "../../libs/client/grpc-client.js";
import { parsePlan } from "../../libs/client/plan-file.js";
import { parseYamlFile } from "../../libs/common/files/yaml-file.js";
import { METHODS } from "../../libs/contracts/methods.js";
import { parseCheckoutSettings } from "../../libs/domain/settings/checkout-settings.js";
import { operatorConfig } from "../../libs/server/config/operator-config.js";
import { ALL_COMMANDS } from "../../scripts/reference/cli.js";
import { anchor } from "../../scripts/reference/markdown.js";
import type { Json } from "../support/call.js";
import { PROJECT_ROOT } from "../support/cli.js";
import { type Block, fileNameOf, type Page, readPage } from "./pages.js";
import { shellCommands } from "./shell-commands.js";

const read = (path: string) => readFileSync(join(PROJECT_ROOT, path), "utf8");
const { scripts } = JSON.parse(read("package.json"));

const YAML_READERS = {
  "muster.yaml": parseCheckoutSettings,
  "config.yaml": (name: string, bytes: Buffer) => parseYamlFile(name, bytes, operatorConfig),
  "plan.yaml": parsePlan,
  "values.yaml": (_name: string, bytes: Buffer) => checkChartValues(parse(String(bytes))),
};

/** All that a page says which the definitions, or the project's files, do not bear out. */
export function faultsOf(page: Page): string[] {
  const faults: string[] = [];
  const attempt = (place: string, check: () => void) => {
    try {
      check();
    } catch (error) {
      faults.push(`${place}: ${(error as Error).message}`);
    }
  };
  for (const block of page.blocks) attempt(block.place, () => checkBlock(block));
  for (const [span, code] of page.prose.matchAll(/`([^`]+)`/g)) attempt(span, () => checkSpan(code));
  for (const [link, target] of page.prose.replace(/`[^`]+`/g, "").matchAll(/\]\(([^)\s]+)\)/g)) {
    attempt(link, () => checkLink(page, target));
  }
  return faults;
}

function demand(condition: unknown, fault: string): void {
  if (!condition) throw new Error(fault);
}

function checkBlock(block: Block): void {
  const { language, code, mark } = block;
  checkMethods(code);
  if (language === "json") JSON.parse(code);
  if (language === "ts") checkClientCalls(code);
  if (language === "sh") {
    const { status, stderr } = spawnSync("bash", ["-n"], { input: code, encoding: "utf8" });
    demand(status === 0, stderr);
    for (const [program, ...args] of shellCommands(code)) {
      if (program === "muster") parseCommandLine(args, ALL_COMMANDS);
      if (program === "npm") checkNpm(args);
    }
  }
  if (language === "yaml") {
    const name = fileNameOf(block);
    if (Object.hasOwn(YAML_READERS, name)) YAML_READERS[name](name, Buffer.from(code));
    else demand(mark && parse(code), `start it with a comment that names one of ${Object.keys(YAML_READERS)}`);
  }
}

function checkSpan(code: string): void {
  checkMethods(code);
  if (/^(deploy|libs|proto|scripts|services|test)\/[\w./-]*\.(ts|mjs|proto)$/.test(code)) {
    demand(existsSync(join(PROJECT_ROOT, code)), "there is no such file");
  }
  for (const [program, ...args] of shellCommands(code.replaceAll("\n", " "))) {
    if (program === "npm") checkNpm(args);
    if (program === "muster" && /^[a-z]/.test(args[0] ?? "")) checkMention(args);
  }
}

/** Prose may name a command without its arguments, or a group of commands such as `muster gate`. */
function checkMention(args: string[]): void {
  const named = ALL_COMMANDS.filter((command) =>
    commandWords(command).every((word, at) => word === args[at] || !/^[a-z]/.test(args[at] ?? "")),
  );
  demand(named.length > 0, "there is no such command");
  const flags = named
    .flatMap(({ options }) => Object.entries({ ...GLOBAL_OPTIONS, ...options }))
    .flatMap(([name, option]: Json) => [flagName(name), ...(option.aliases ?? [])]);
  for (const [, flag] of args.join(" ").matchAll(/ --([\w-]+)/g)) {
    demand(flag === "help" || flags.includes(flag), `it has no option --${flag}`);
  }
}

function checkNpm([command, script]: string[]): void {
  if (command === "run") demand(Object.hasOwn(scripts, script), `there is no script ${script}`);
}

function checkMethods(text: string): void {
  for (const [, service, method] of text.matchAll(/\b([A-Z]\w+Service)[/.]([A-Z]\w+)/g)) {
    demand(METHODS.has(`muster.v1.${service}/${method}`), `${service} has no method ${method}`);
  }
}

function checkClientCalls(code: string): void {
  // It connects only when it is called.
  const client = createClient({ address: "127.0.0.1:0", token: "" });
  client.close();
  for (const [call, service, method] of code.matchAll(/\bmuster\.(\w+)\.(\w+)\(/g)) {
    demand(client[service]?.[method], `the client has no ${call})`);
  }
}

function checkChartValues(values: Json): void {
  const isMap = (value: Json) => value?.constructor === Object;
  const merge = (usual: Json, given: Json): Json =>
    isMap(usual) && isMap(given)
      ? { ...usual, ...Object.fromEntries(Object.keys(given).map((key) => [key, merge(usual[key], given[key])])) }
      : given;
  const ajv = new Ajv({ strict: false });
  const schema = JSON.parse(read("deploy/helm/values.schema.json"));
  demand(ajv.validate(schema, merge(parse(read("deploy/helm/values.yaml")), values)), ajv.errorsText());
}

const anchors = new Map<string, string[]>();

function checkLink(page: Page, target: string): void {
  if (/^https?:/.test(target)) return;
  const [file, fragment] = target.split("#");
  const path = file ? join(dirname(page.path), file) : page.path;
  demand(existsSync(join(PROJECT_ROOT, path)), "there is no such file");
  if (!fragment) return;
  if (!anchors.has(path)) {
    const headings = [...readPage(path).prose.matchAll(/^#+ (.*)/gm)];
    anchors.set(
      path,
      headings.map(([, heading]) => anchor(heading)),
    );
  }
  demand(anchors.get(path).includes(fragment), "there is no such heading");
}

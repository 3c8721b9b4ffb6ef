import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { cacheFolder } from "../../deploy/local/programs/find-program.js";
import { runOrThrow } from "../../deploy/local/programs/run-program.js";
import type { Json } from "./call.js";
import { orSkip } from "./tool.js";

const VERSION = "24.0.0";
const MEMBER = "package/generated/api.github.com.json";

/** Gives what is wrong with an answer, going by GitHub's own description of its API. */
export type AnswerCheck = (method: string, route: string, status: number, json: unknown) => string[];

/** Undefined where the description cannot be had, and the tests that need it are to be skipped. */
export async function findGithubCheck(): Promise<AnswerCheck | undefined> {
  const file = await orSkip("@octokit/openapi", obtainDescription());
  if (!file) return undefined;
  const { paths, components } = JSON.parse(readFileSync(file, "utf8"), (key, value: Json) => {
    // Ajv takes `nullable` only beside a `type`, and OpenAPI's discriminators not at all.
    if (value?.nullable === true && !value.type)
      return { anyOf: [{ type: "null" }, { ...value, nullable: undefined }] };
    return key === "discriminator" ? undefined : value;
  });
  const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false, inlineRefs: false });
  ajv.addSchema({ paths, components }, "github");
  return (method, route, status, json) => {
    const response = paths[route]?.[method.toLowerCase()]?.responses[status];
    if (!response) return [`${method} ${route} never answers ${status}`];
    if (json === undefined) return response.content ? [`${method} ${route} answers ${status} with a body`] : [];
    const place = `#/paths/${encodeURIComponent(route.replaceAll("/", "~1"))}/${method.toLowerCase()}/responses/${status}`;
    const validate = ajv.getSchema(`github${response.$ref ?? place}/content/application~1json/schema`);
    return validate?.(json) ? [] : [`${method} ${route}: ${ajv.errorsText(validate?.errors).slice(0, 3000)}`];
  };
}

/** The package unpacks to 400 MB, which every install would pay for. So one file of it is kept, in the cache. */
async function obtainDescription(): Promise<string> {
  const cache = cacheFolder(process.env);
  const file = join(cache, `octokit-openapi-${VERSION}.json`);
  if (existsSync(file)) return file;
  mkdirSync(cache, { recursive: true, mode: 0o755 });
  const cwd = mkdtempSync(`${file}.`);
  try {
    await runOrThrow("npm", ["pack", "--silent", `@octokit/openapi@${VERSION}`], { cwd });
    await runOrThrow("tar", ["-xzf", `octokit-openapi-${VERSION}.tgz`, MEMBER], { cwd });
    renameSync(join(cwd, MEMBER), file);
    return file;
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

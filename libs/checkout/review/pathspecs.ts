import { quote, Refusal } from "../../contracts/refusal.js";

const MAX_ALTERNATIVES = 1_000;
const PATHSPEC = /^(?::\((?<words>[^)]*)\)|:(?<signs>[!^/]*):?)?(?<pattern>.*)$/s;
const BRACES = /(?<!\\)\{([^{}]*,[^{}]*)\}/;

/**
 * Converts a gate's paths to git pathspecs that also match what they would in a shell. By default git does not expand
 * braces, and requires at least one folder where two stars stand between slashes.
 */
export function gitPathspecs(paths: readonly string[]): string[] {
  return paths.flatMap((path) => {
    const { words = "", signs = "", pattern = "" } = PATHSPEC.exec(path)?.groups ?? {};
    const magic = [...words.split(",").filter(Boolean), ...(/[!^]/.test(signs) ? ["exclude"] : [])];
    if (magic.includes("literal")) return path;
    const prefix = path.slice(0, path.length - pattern.length);
    const expanded = alternativesOf(pattern);
    const deep = magic.includes("glob") ? [] : expanded.filter((one) => /(^|\/)\*\*\//.test(one));
    const globs = deep.map((one) => `:(${[...magic, "glob"].join(",")})${one}`);
    return [...new Set([path, ...expanded.map((one) => prefix + one), ...globs])];
  });
}

function alternativesOf(pattern: string): string[] {
  const found = new Set([pattern]);
  for (const one of found) {
    const choices = BRACES.exec(one)?.[1]?.split(",");
    if (!choices) continue;
    found.delete(one);
    for (const choice of choices) found.add(one.replace(BRACES, () => choice));
    if (found.size <= MAX_ALTERNATIVES) continue;
    throw new Refusal("invalid_argument", `The path ${quote(pattern)} has over 1,000 alternatives: use a * for some.`);
  }
  return [...found].filter(Boolean);
}

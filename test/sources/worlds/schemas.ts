import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { GraphQLSchema } from "graphql";

const require = createRequire(import.meta.url);
const packages = join(import.meta.dirname, "../../../node_modules");
const GITHUB_FILE = join(packages, "@octokit/graphql-schema/schema.graphql");

/** Vitest would load one build of it for some files and another for others, and their schemas do not mix. */
export const graphql: typeof import("graphql") = require("graphql");

let github: GraphQLSchema | undefined;
let enterprise: GraphQLSchema | undefined;
let linear: GraphQLSchema | undefined;

/** As GitHub publishes it. */
export function githubSchema(): GraphQLSchema {
  github ??= graphql.buildSchema(readFileSync(GITHUB_FILE, "utf8"), {
    assumeValid: true,
  });
  return github;
}

/** The published schema without what older versions of Enterprise Server lack. */
export function enterpriseSchema(): GraphQLSchema {
  const lacking = ["blockedBy", "blocking", "subIssuesSummary", "archivedStates"];
  const drop = ({ name }: { name: { value: string } }) => (lacking.includes(name.value) ? null : undefined);
  enterprise ??= graphql.buildASTSchema(
    graphql.visit(graphql.parse(readFileSync(GITHUB_FILE, "utf8"), { noLocation: true }), {
      FieldDefinition: drop,
      InputValueDefinition: drop,
    }),
    { assumeValid: true },
  );
  return enterprise;
}

/**
 * Linear's SDK has no schema file, but it has the types that are generated from one: a type for each object, input and
 * list of arguments. This turns those that `Query` and `Mutation` lead to back into the schema.
 */
export function linearSchema(): GraphQLSchema {
  linear ??= graphql.buildSchema(fromDeclarations(join(packages, "@linear/sdk/dist")), { assumeValid: true });
  return linear;
}

function fromDeclarations(folder: string): string {
  const text = readdirSync(folder)
    .filter((name) => name.endsWith(".d.mts"))
    .map((name) => readFileSync(join(folder, name), "utf8"))
    .find((declarations) => declarations.includes("\ntype QueryIssuesArgs = "))
    .replace(/^\s*\/\*\*[\s\S]*?\*\/\n/gm, "");
  const objects = new Map(
    [...text.matchAll(/^type ([\w$]+) = (?:[\w$]+ & )*\{\n([\s\S]*?)^\};/gm)].map(([, name, body]) => [name, body]),
  );
  const enums = new Map(
    [...text.matchAll(/^declare enum ([\w$]+) \{\n([\s\S]*?)^\}/gm)].map(([, name, body]) => [name, body]),
  );
  const plain = (name: string) => name.replace(/\$\d+$/, "");
  const wanted = new Set(["Query", "Mutation"]);

  const typeOf = (declared: string): string => {
    const [, wrapper, inner] = /^(Maybe|InputMaybe|Array)<(.*)>$/.exec(declared) ?? [];
    if (wrapper) return wrapper === "Array" ? `[${typeOf(inner)}]!` : typeOf(inner).replace(/!$/, "");
    const name = /^Scalars\["(\w+)"\]$/.exec(declared)?.[1] ?? declared;
    if (!["ID", "String", "Boolean", "Int", "Float"].includes(name)) wanted.add(name);
    return `${plain(name)}!`;
  };
  const fieldsOf = (name: string, owner = ""): string[] =>
    [...objects.get(name).matchAll(/^ {2}([a-zA-Z]\w*)(\??): (.+);$/gm)].map(([, field, optional, declared]) => {
      const list = `${owner}${field[0].toUpperCase()}${field.slice(1)}Args`;
      const parameters = owner && objects.has(list) ? `(${fieldsOf(list).join(", ")})` : "";
      // An argument that has a default is optional, though its type is not.
      return `${field}${parameters}: ${optional ? typeOf(declared).replace(/!$/, "") : typeOf(declared)}`;
    });

  const definitions: string[] = [];
  for (const name of wanted) {
    const values = [...(enums.get(name) ?? "").matchAll(/= "(\w+)"/g)].map(([, value]) => value);
    const keyword =
      /__typename|^$/.test(objects.get(name) ?? "") ||
      (!objects.get(name).includes("InputMaybe") && !name.endsWith("Input"))
        ? "type"
        : "input";
    if (values.length > 0) definitions.push(`enum ${plain(name)} { ${values.join(" ")} }`);
    else if (objects.has(name))
      definitions.push(`${keyword} ${plain(name)} { ${fieldsOf(name, plain(name)).join("\n")} }`);
    else definitions.push(`scalar ${plain(name)}`);
  }
  return definitions.join("\n");
}

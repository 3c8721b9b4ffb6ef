import { z } from "zod";
import { databaseVariable } from "../../deploy/local/configuration.js";
import { SERVICE_NAMES } from "../../deploy/local/services.js";
import { checkoutSchema } from "../../libs/domain/settings/checkout-settings.js";
import { operatorConfig } from "../../libs/server/config/operator-config.js";
import { environment } from "../../libs/server/runtime/settings.js";
import { allowedValues, alternatives, asSchema, propertiesOf, type Schema, typeName } from "./json-schema.js";
import { code, page, prose, table } from "./markdown.js";

// These variables have no zod schema, because loading zod would double a command's time.
const CLIENT_VARIABLES = {
  MUSTER_URL: "The gateway's HTTP address. By default, that of `muster login`, or else the local stack's.",
  MUSTER_TOKEN:
    "The token. By default, the one in `login.json` or `local.json`, each of which is sent only to its own server.",
  MUSTER_REPO: "The repository, as `owner/name`. It overrides `muster.yaml` and the git remote.",
  MUSTER_ACTOR: "A label for the agent that is calling. It is recorded with the account, and grants no permissions.",
  MUSTER_REVIEW_TOKEN: "For a worker whose gates are independent: a token of another account, with the role `review`.",
  MUSTER_RUN: "The id of the run, which a worker sets for its agent. `muster mcp` then lists no tools for claiming.",
  BROWSER: "The program that `muster board` and `muster login` open.",
  NO_COLOR: "Switches colour off.",
  NODE_EXTRA_CA_CERTS: "The PEM file of a private certificate authority, for both servers and clients.",
};

const FOLDER_VARIABLES = {
  MUSTER_HOME:
    "A local stack's data, and clients' login, leases and profiles. Default: `~/.local/share/muster` " +
    "(follows `XDG_DATA_HOME`), or on macOS `~/Library/Application Support/muster`.",
  MUSTER_CACHE:
    "Where fetched programs are kept. Default: `~/.cache/muster` (follows `XDG_CACHE_HOME`), " +
    "`/var/cache/muster` for root, or under `Library/Caches` on macOS.",
};

export function configurationReference(): string {
  const plain = (variables: Record<string, string>): string =>
    table(
      ["Variable", "Meaning"],
      Object.entries(variables).map(([name, meaning]) => [code(name), meaning]),
    );
  return page("Configuration", "the zod schemas of the settings", [
    "An empty variable counts as unset. In a file, an unknown key is refused with its line.",
    "## Folders",
    plain(FOLDER_VARIABLES),
    "## Variables of a client",
    plain(CLIENT_VARIABLES),
    "## Variables of a server",
    table(["Variable", "Default", "Meaning"], serverVariables()),
    "## config.yaml",
    "The operator's file, which `MUSTER_CONFIG` names. The server reads it when it starts. " +
      "It holds no secrets, only the names of the variables that do.",
    ...describeFile(operatorConfig),
    "## muster.yaml",
    "A checkout's own file, at its root or, outside a checkout, in the current folder.",
    ...describeFile(checkoutSchema),
  ]);
}

function inputSchema(schema: z.ZodType): Schema {
  return z.toJSONSchema(schema, { io: "input" });
}

function serverVariables(): string[][] {
  return [
    ...propertiesOf(inputSchema(environment)).map(([name, setting]) => {
      const values = setting.enum ? ` One of ${typeName(setting)}.` : "";
      return [code(name), defaultOf(setting), `${setting.description ?? ""}${values}`];
    }),
    [SERVICE_NAMES.map(databaseVariable).map(code).join(", "), "", "A database for that service alone."],
    [
      ["MUSTER_<SERVICE>_NATS_URL", "MUSTER_<SERVICE>_NATS_CREDENTIALS_FILE"].map(code).join(", "),
      "",
      "For `muster serve`: the NATS address and credentials of that service alone.",
    ],
    [code("OTEL_*"), "", "As OpenTelemetry defines them. An endpoint or an exporter switches it on."],
  ];
}

function describeFile(schema: z.ZodType): string[] {
  return propertiesOf(inputSchema(schema)).flatMap(([key, section]) => {
    const entries = alternatives(section).flatMap((map) => alternatives(asSchema(map.additionalProperties)));
    const isNamed = entries.some((entry) => entry.properties);
    const keys = table(
      ["Key", "For", "Type", "Default", "Meaning"],
      keyRows(isNamed ? entries : alternatives(section)),
    );
    const form = isNamed ? "Each entry has a name of your choice." : keys ? "" : `A ${typeName(section)}.`;
    return [`### ${key}`, prose(`${section.description ?? ""} ${form}`.trim()), keys];
  });
}

/** Returns one row for each key, or several if the key differs between kinds. */
function keyRows(variants: readonly Schema[], prefix = "", parentKinds = ""): string[][] {
  const kindsOf = (variant: Schema): string[] => allowedValues(asSchema(variant.properties?.kind));
  const hasKinds = variants.length > 1;
  const cells = variants.flatMap((variant) =>
    propertiesOf(variant)
      .filter(([key]) => !(hasKinds && key === "kind"))
      .map(([key, value]) => ({
        key,
        value,
        variant,
        defaultText: variant.required?.includes(key) ? "required" : defaultOf(value),
      })),
  );
  const identity = ({ key, value, defaultText }: (typeof cells)[number]): string =>
    `${key} ${defaultText} ${value.description}`;
  const keys = cells.map(({ key }) => key);
  const rows = cells
    .filter((cell) => cells.find((other) => identity(other) === identity(cell)) === cell)
    .toSorted((a, b) => keys.indexOf(a.key) - keys.indexOf(b.key))
    .flatMap((cell) => {
      const { key, value, defaultText } = cell;
      const sharing = cells.filter((other) => identity(other) === identity(cell)).map(({ variant }) => variant);
      const kinds = sharing.length === variants.length ? parentKinds : sharing.flatMap(kindsOf).map(code).join(", ");
      return [
        [code(prefix + key), kinds, typeName(value), defaultText, value.description ?? ""],
        ...keyRows(alternatives(value), `${prefix}${key}.`, kinds),
      ];
    });
  const kinds = variants.flatMap(kindsOf).map(code).join(", ");
  return kinds && hasKinds ? [[code(`${prefix}kind`), "", kinds, "required", "The kind of entry."], ...rows] : rows;
}

function defaultOf({ default: value }: Schema): string {
  if (value === undefined) return "";
  return code(typeof value === "string" ? value : JSON.stringify(value));
}

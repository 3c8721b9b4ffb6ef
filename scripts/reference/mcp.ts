import { TOOLS } from "../../libs/client/mcp/server.js";
import type { Tool } from "../../libs/client/mcp/tool.js";
import { Refusal } from "../../libs/contracts/refusal.js";
import { asSchema, propertiesOf, type Schema, typeName } from "./json-schema.js";
import { anchor, code, link, page, prose, table } from "./markdown.js";

const COMMON_ARGUMENTS = ["owner", "name", "ref", "request_id"];

export function mcpReference(): string {
  return page("MCP tools", "libs/client/mcp/tools", [
    "[Agents](../agents.md) explains how to connect a client. The descriptions here are the ones that an agent reads.",
    "Every tool also takes `owner` and `name`, every read `ref`, and every write `request_id`. " +
      "It returns its RPC's response, whose fields are explained on that page.",
    table(
      ["Tool", "Effect", "RPC"],
      TOOLS.map((tool) => [link(tool.listing.name), effect(tool), rpcsOf(tool)]),
    ),
    ...TOOLS.flatMap(({ listing }) => [
      `## ${listing.name}`,
      prose(listing.description ?? ""),
      table(
        ["Argument", "Type", "Required"],
        argumentRows(asSchema(listing.inputSchema), "").filter(
          ([name]) => !COMMON_ARGUMENTS.some((common) => name === code(common)),
        ),
      ),
    ]),
  ]);
}

function effect({ listing: { annotations } }: Tool): string {
  if (annotations?.readOnlyHint) return "reads";
  return annotations?.destructiveHint ? "changes" : "adds";
}

/** A tool picks its RPC in code, so this tries each argument to find the ones that select another RPC. */
function rpcsOf(tool: Tool): string {
  const rpcFor = (given: object): string | undefined => {
    try {
      const [, method = ""] = tool.toRpc(given, undefined).path.split("/");
      return `[${method}](grpc.md#${anchor(method)})`;
    } catch (error) {
      if (error instanceof Refusal) return undefined;
      throw error;
    }
  };
  const defaultRpc = rpcFor({});
  const others = propertiesOf(asSchema(tool.listing.inputSchema)).flatMap(([name, { type }]) => {
    const rpc = rpcFor({ [name]: type === "boolean" ? true : "text" });
    return rpc && rpc !== defaultRpc ? [`${rpc} with ${code(name)}`] : [];
  });
  return [defaultRpc, ...others].join(", or ");
}

function argumentRows(schema: Schema, prefix: string): string[][] {
  return propertiesOf(schema).flatMap(([name, property]) => [
    [code(prefix + name), typeName(property), schema.required?.includes(name) ? "yes" : ""],
    ...argumentRows(property, `${prefix}${name}.`),
    ...argumentRows(asSchema(property.items), `${prefix}${name}[].`),
  ]);
}

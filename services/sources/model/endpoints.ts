import { z } from "zod";
import { quote } from "../../../libs/contracts/refusal.js";
import { SOURCE_NAME } from "../../../libs/server/config/sources.js";
import type { Endpoint, Kind } from "./item.js";

export const EMPTY_ID = "the id is empty: name an item";

/** Parses an id that may be `<source>:<native>`, split at the first colon. Returns a string if the id is invalid. */
export function readQualified(id: string, kind: Kind, ownSource: string): Endpoint | string {
  if (id === "") return EMPTY_ID;
  const colon = id.indexOf(":");
  if (colon === -1) return { source: ownSource, kind, id };
  const [source, native] = [id.slice(0, colon), id.slice(colon + 1)];
  if (SOURCE_NAME.test(source) && native !== "") return { source, kind, id: native };
  const fault = source === "" ? "an empty source" : native === "" ? "an empty native part" : "an invalid source name";
  return `the id ${quote(id)} has ${fault}: write <source>:<native>, the source in lower-case letters, digits and dashes`;
}

const FORM = "write an endpoint as a task's id, or as exactly {id, kind} with the kind task or project";
const long = z.strictObject({ id: z.string(), kind: z.enum(["task", "project"]) });

/** The schema of a dependency's target. A bare string is a task in the same source, even if it contains a colon. */
export function endpoint(ownSource: string): z.ZodType<Endpoint> {
  return z.unknown().transform((given, context) => {
    const { data } = long.safeParse(given);
    let read: Endpoint | string = data ? readQualified(data.id, data.kind, ownSource) : FORM;
    if (typeof given === "string") read = given === "" ? EMPTY_ID : { source: ownSource, kind: "task", id: given };
    if (typeof read !== "string") return read;
    context.addIssue(read);
    return z.NEVER;
  });
}

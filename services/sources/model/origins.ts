import { z } from "zod";
import { quote } from "../../../libs/contracts/refusal.js";

/** Returns why a text is not of the form `host/owner/name`, or undefined if it is. */
function originFault(origin: string): string | undefined {
  const parts = origin.split("/");
  if (origin.includes("://")) return "has a scheme";
  if (/\s/.test(origin)) return "has white space";
  if (/\.git$/i.test(origin)) return "ends in .git";
  if (parts.length < 3) return "has fewer than three parts";
  return parts.some((part) => /^\.{0,2}$/.test(part)) ? 'has a part that is empty, "." or ".."' : undefined;
}

const FORM = "write it as host/owner/name";

/** The schema of an ordered list of repository origins. */
export const origins = z.array(z.string(FORM), "give a list of host/owner/name").superRefine((list, context) => {
  const seen = new Set<string>();
  for (const [index, origin] of list.entries()) {
    const fault = originFault(origin);
    const problem = fault ? `${fault}: ${FORM}` : seen.has(origin) && "is there twice: remove one";
    if (problem) context.addIssue({ code: "custom", path: [index], message: `the origin ${quote(origin)} ${problem}` });
    seen.add(origin);
  }
});

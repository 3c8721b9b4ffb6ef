import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { inHome } from "./layout.js";

/** Throws if this user cannot create or use the home. It changes nothing. */
export function checkHomeUsable(home: string): void {
  const refuse = (problem: string): Refusal =>
    new Refusal(
      "invalid_argument",
      `Muster cannot keep its data in ${home}, because ${problem}: set MUSTER_HOME to another folder.`,
    );
  let nearest = home;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  if (!statSync(nearest).isDirectory()) throw refuse(`${nearest} is not a folder`);
  try {
    accessSync(nearest, constants.W_OK | constants.X_OK);
  } catch {
    throw refuse(`this user cannot write to ${nearest}`);
  }
  // Running as root would create root-owned files, and lock the home's owner out.
  const owner = statSync(inHome(home, "processes"), { throwIfNoEntry: false })?.uid;
  if (owner !== undefined && owner !== process.getuid?.()) throw refuse(`the user with id ${owner} runs Muster there`);
}

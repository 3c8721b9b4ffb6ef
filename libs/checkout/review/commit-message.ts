import { withoutTrailers } from "../../domain/verdicts/trailer.js";
import type { Repository } from "../git/repository.js";

/** Replaces the review trailers in a commit message with these. Bytes that are not UTF-8 are kept. */
export async function withTrailers({ git }: Repository, message: Buffer, trailers: readonly string[]): Promise<Buffer> {
  const input = Buffer.from(withoutTrailers(message.toString("latin1")).replace(/\n?$/, "\n"), "latin1");
  if (trailers.length === 0) return input;
  const rules = ["--no-divider", "--where=end", "--if-exists=add", "--if-missing=add"];
  const args = ["interpret-trailers", ...rules, ...trailers.map((trailer) => `--trailer=${trailer}`)];
  return (await git.run(args, { input })).stdout;
}

/** Whether the message is empty. Git aborts such a commit, but would not once a trailer had been added. */
export async function isBlank({ git }: Repository, message: Buffer): Promise<boolean> {
  const [written = ""] = withoutTrailers(message.toString()).split(/^. -+ >8 -+$/m);
  // Without an editor git keeps comment lines, so a message such as "#12 Fix the cart" is not empty.
  const kept =
    git.env.GIT_EDITOR === ":" ? written : await git.text(["stripspace", "--strip-comments"], { input: written });
  return kept.replace(/^Signed-off-by: .*/gm, "").trim() === "";
}

import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { textOrStdin } from "../../io/read-input.js";
import type { RefOption } from "../../options/common.js";
import { count, indented, nextPage } from "../../views/text.js";

type ListOptions = RefOption & Readonly<{ query?: string; pageToken?: string }>;

export async function prime(invocation: Invocation<RefOption & { budget?: number }>): Promise<Report> {
  const { args, client, options, repository } = invocation;
  const answer = await client.call("TrackerService/Prime", { ...(await repository()), id: args[0], ...options });
  return report(answer, ({ text }) => text.trimEnd());
}

export async function remember({ args, client, repository }: Invocation): Promise<Report> {
  const request = { ...(await repository()), slug: args[0], text: await textOrStdin(args[1]) };
  const answer = await client.call("TrackerService/Remember", request);
  return report(answer, ({ memory }, style) => memory && `Remembered ${style.id(memory.slug)}.`);
}

export async function forget({ args, client, repository }: Invocation): Promise<Report> {
  const answer = await client.call("TrackerService/Forget", { ...(await repository()), slug: args[0] });
  return report(answer, ({ slug }, style) => `Forgot ${style.id(slug)}.`);
}

export async function listMemories({ client, options, repository }: Invocation<ListOptions>): Promise<Report> {
  const request = { ...(await repository()), ref: options.ref, q: options.query, page_token: options.pageToken };
  return report(
    await client.call("TrackerService/ListMemories", request),
    ({ memories, total, next_page_token }, style) => {
      if (total === 0) return "No memories. Leave one with `muster remember SLUG TEXT`.";
      if (memories.length === 0) return `No match in ${count(total, "memory", "memories")}.`;
      return [
        memories.map(({ slug, text, revision, age_days, stale }, index) => {
          const age = age_days === 0 ? "today" : `${count(age_days, "day")} ago`;
          const about = style.dim([revision?.author, age].filter(Boolean).join(", "));
          return [
            index > 0 && "",
            `${style.id(slug)}  ${about}${stale ? style.yellow("  stale") : ""}`,
            indented(text, style),
          ];
        }),
        nextPage(next_page_token, style),
      ];
    },
  );
}

import type { Invocation } from "../../../libs/cli/framework/invocation.js";
import { type Report, report } from "../../../libs/cli/framework/report.js";
import { count } from "../../../libs/cli/views/text.js";

export async function rebuild({ client }: Invocation): Promise<Report> {
  return report(await client.call("AdminService/Rebuild", {}), ({ services }, { id }) =>
    services.map(
      ({ name, events, streams }) =>
        `Rebuilt ${id(name)} from ${count(events, "event")} in ${count(streams, "stream")}.`,
    ),
  );
}

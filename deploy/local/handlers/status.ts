import type { Invocation } from "../../../libs/cli/framework/invocation.js";
import { type Report, report } from "../../../libs/cli/framework/report.js";
import { EXIT } from "../../../libs/cli/framework/run-command.js";
import { resolveConnection } from "../../../libs/client/connection.js";
import { missingServices } from "../../../libs/domain/services/optional-services.js";

export async function status({ client, env }: Invocation): Promise<Report> {
  const answer = await client.call("AdminService/GetStatus", {});
  const ready = answer.services.every((service) => service.ready);
  const missing = missingServices(answer.services.map(({ name }) => name));
  const width = Math.max(...[...answer.services, ...missing].map(({ name }) => name.length));
  const value = { running: true, ready, http_url: resolveConnection(env).url, ...answer };
  const result = report(value, ({ version, http_url, services }, { green, red, yellow }) => [
    `Muster ${version} is running at ${http_url}`,
    services.map((service) => {
      const lag = service.outbox_lag > 0 ? `, events not yet published: ${service.outbox_lag}` : "";
      return [
        `  ${service.name.padEnd(width)}  ${service.ready ? green("ready") : red("not ready")}${lag}`,
        service.problems.map((problem) => `    ${yellow(problem)}`),
      ];
    }),
    missing.map(({ name, loss }) => `  ${name.padEnd(width)}  ${yellow(`not running, so ${loss}`)}`),
  ]);
  return { ...result, exitCode: ready ? EXIT.done : EXIT.refused };
}

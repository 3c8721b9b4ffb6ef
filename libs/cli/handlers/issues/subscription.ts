import type { Handler } from "../../framework/command.js";
import { report } from "../../framework/report.js";

export function setSubscription(subscribed: boolean): Handler<unknown> {
  return async ({ args, client, repository }) => {
    const request = { ...(await repository()), id: args[0], subscribed };
    return report(
      await client.call("TrackerService/SetSubscription", request),
      ({ id }, style) => `${subscribed ? "Subscribed to" : "Unsubscribed from"} ${style.id(id)}.`,
    );
  };
}

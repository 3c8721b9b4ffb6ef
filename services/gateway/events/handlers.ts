import { durationArgument } from "../../../libs/contracts/duration.js";
import { EventServiceDefinition, type WatchEventsRequest, WatchEventsResponse } from "../../../libs/contracts/index.js";
import { pageLimit } from "../../../libs/contracts/paging.js";
import { methodPath } from "../../../libs/contracts/service-definition.js";
import { decodeRequest, type Handlers } from "../../../libs/server/bus/call.js";
import type { StreamEndpoint } from "../pipeline/pipeline.js";
import { EventFeed, type FeedContext } from "./feed.js";

const WATCH_PAGE_SIZE = 200;

export function eventHandlers(context: FeedContext): Handlers<typeof EventServiceDefinition> {
  return {
    listEvents: async (request, call) => {
      const limit = pageLimit(request.limit);
      const waitMs = durationArgument("wait", request.wait) ?? 0;
      const feed = await EventFeed.open(context, request, call);
      return { ...(await feed.takePage(limit, waitMs)), cursor: feed.cursor };
    },
  };
}

export function eventStreams(context: FeedContext): Map<string, StreamEndpoint> {
  const method = EventServiceDefinition.methods.watchEvents;
  const watchEvents: StreamEndpoint = async function* (bytes, call) {
    const feed = await EventFeed.open(context, decodeRequest(method, bytes) as WatchEventsRequest, call);
    for await (const event of feed.follow(WATCH_PAGE_SIZE)) {
      yield WatchEventsResponse.encode({ event, cursor: feed.cursor }).finish();
    }
  };
  return new Map([[methodPath(EventServiceDefinition, method), watchEvents]]);
}

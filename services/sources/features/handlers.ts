import type { Source, SourceServiceDefinition } from "../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import type { Call, Handlers } from "../../../libs/server/bus/call.js";
import type { SourcesContext } from "./context.js";
import { listEdges } from "./queries/edges.js";
import { getItem, listItems, listLabels } from "./queries/items.js";
import { listSources } from "./queries/sources.js";
import type { Syncer } from "./sync/syncer.js";

export function sourceHandlers(context: SourcesContext, syncer: Syncer): Handlers<typeof SourceServiceDefinition> {
  const { db } = context.store;
  const find = async (name: string, call: Call): Promise<Source> => {
    const source = (await listSources(context, call)).find((listed) => listed.name === name);
    if (source) return source;
    const message = `${call.repository.full_name} has no source ${quote(name)}: see "muster source list".`;
    throw new Refusal("source_not_found", message, { source: name });
  };

  return {
    listSources: async (_request, call) => ({ sources: await listSources(context, call) }),

    async syncSource({ source: name, incremental }, call) {
      const config = (await find(name, call)).configured ? context.config.sources[name] : undefined;
      if (!config) {
        const message = `The source ${name} is no longer configured: put it back, or run "muster source forget ${name}".`;
        throw new Refusal("source_not_found", message, { source: name });
      }
      const counts = await syncer.syncNow(name, config, call.repository, incremental);
      return { ...counts, source: await find(name, call) };
    },

    async forgetSource({ source: name }, call) {
      if ((await find(name, call)).configured) {
        const message = `The source ${name} is still configured: take it out of the configuration and restart first.`;
        throw new Refusal("invalid_argument", message, { source: name });
      }
      return { deleted: await syncer.forget(name, call.repository, call.signal) };
    },

    async listTasks(request, call) {
      const { items, next_page_token } = await listItems(db, "task", request, call);
      return { tasks: items, next_page_token };
    },

    async listProjects(request, call) {
      const { items, next_page_token } = await listItems(db, "project", request, call);
      return { projects: items, next_page_token };
    },

    getTask: async ({ id }, call) => ({ task: await getItem(db, "task", id, call) }),
    getProject: async ({ id }, call) => ({ project: await getItem(db, "project", id, call) }),
    listLabels: (request, call) => listLabels(db, request, call),
    listEdges: (request, call) => listEdges(db, request, call),
  };
}

import { useEffect, useState } from "react";
import type { RunProgress } from "../../../../../libs/contracts/index.js";
import { call } from "../../api/call.js";
import { sleep, whileVisible } from "../../api/live-updates.js";
import { useRepository } from "../../api/repository.js";
import { type Block, withEntries } from "./blocks.js";

export interface Transcript {
  readonly blocks: readonly Block[];
  readonly progress?: RunProgress | null;
  readonly diffSavedAt: string;
  readonly isLoaded: boolean;
  readonly error: Error | null;
}

const EMPTY: Transcript = { blocks: [], diffSavedAt: "", isLoaded: false, error: null };
const TAIL_BYTES = 200_000;
/** After this much, the page starts again from the end, so that an agent that never stops printing cannot fill it. */
const MAX_FOLLOWED_BYTES = 2_000_000;
const REDRAW_INTERVAL_MS = 200;
const RETRY_DELAY_MS = 2_000;

/** Follows a run's transcript until the run ends. Unless `isWhole` is set, a long one is read from near its end. */
export function useTranscript(run_id: string, isWhole: boolean): Transcript {
  const { owner, name } = useRepository();
  const [transcript, setTranscript] = useState(EMPTY);
  useEffect(() => {
    let [blocks, after, followed] = [EMPTY.blocks, 0, 0];
    return whileVisible(async (signal) => {
      for (let wait = ""; !signal.aborted; ) {
        try {
          const tail_bytes = after === 0 && !isWhole ? TAIL_BYTES : 0;
          const request = { owner, name, run_id, after, wait, tail_bytes };
          const page = await call("RunsService/ReadTranscript", request, signal);
          blocks = withEntries(blocks, page.entries);
          after = page.position;
          setTranscript({
            blocks,
            progress: page.progress,
            diffSavedAt: page.diff_saved_at,
            isLoaded: true,
            error: null,
          });
          if (page.ended) return;
          if (wait) followed += page.entries.reduce((sum, { text }) => sum + text.length, 0);
          if (followed > MAX_FOLLOWED_BYTES && !isWhole) [blocks, after, followed] = [[], 0, 0];
          if (page.more) continue;
          wait = "25s";
          await sleep(REDRAW_INTERVAL_MS);
        } catch (error) {
          if (signal.aborted) return;
          setTranscript((last) => ({ ...last, isLoaded: true, error: error as Error }));
          wait = "";
          await sleep(RETRY_DELAY_MS);
        }
      }
    });
  }, [owner, name, run_id, isWhole]);
  return transcript;
}

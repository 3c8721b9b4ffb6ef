import { jetstreamManager, type NextMsgRequest, type SeqMsgRequest } from "@nats-io/jetstream";
import { Event } from "../../../libs/contracts/index.js";
import { copiesTitleFrom } from "../../../libs/domain/redaction/copied-title.js";
import type { Redactor } from "../../../libs/domain/redaction/redactor.js";
import { EVENT_STREAM, eventSubject } from "../../../libs/server/bus/subjects.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";

/** JetStream cannot change a message, so those that hold the text are deleted, and overwritten on its disk. */
export async function eraseMessages(
  { bus, closing }: ServiceContext,
  repositoryId: string,
  redactor: Redactor,
): Promise<void> {
  const { streams } = await jetstreamManager(bus.connection, { checkAPI: false });
  const eraseIn = async (subject: string, isOwn: (event: Event) => boolean): Promise<void> => {
    for (let seq = 1; ; ) {
      closing.throwIfAborted();
      const next: NextMsgRequest & SeqMsgRequest = { seq, next_by_subj: subject };
      const message = await streams.getMessage(EVENT_STREAM, next);
      if (!message) return;
      const event = Event.decode(message.data);
      if (isOwn(event) && redactor.redact(event) !== event)
        await streams.deleteMessage(EVENT_STREAM, message.seq, true);
      seq = message.seq + 1;
    }
  };
  await eraseIn(eventSubject("*", repositoryId, "*"), () => true);
  await eraseIn(eventSubject("*", "*", "FarEndChanged"), (event) => copiesTitleFrom(event, repositoryId));
}

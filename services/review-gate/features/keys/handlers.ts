import type { ReviewGateServiceDefinition } from "../../../../libs/contracts/index.js";
import { firstName } from "../../../../libs/domain/access/repository-names.js";
import { readPublicKey } from "../../../../libs/domain/verdicts/public-key.js";
import type { Handlers } from "../../../../libs/server/bus/call.js";
import { publicKeyOf } from "../../model/gate-result.js";
import { prepareKey, readKeys, rotateKey } from "../../store/signing-keys.js";
import type { ReviewDatabase } from "../../store/tables.js";

type KeyHandlers = Pick<Handlers<typeof ReviewGateServiceDefinition>, "getPublicKey" | "prepareKey" | "rotateKey">;

export function keyHandlers(db: ReviewDatabase): KeyHandlers {
  return {
    async getPublicKey(_request, { repository }) {
      const name = firstName(repository);
      const { current, next } = await readKeys(db);
      return { key: publicKeyOf(name, current).text, next_key: next ? publicKeyOf(name, next).text : "" };
    },
    prepareKey: () => prepareKey(db).then(() => ({})),
    rotateKey: async ({ key }) => rotateKey(db, readPublicKey(key)).then(() => ({})),
  };
}

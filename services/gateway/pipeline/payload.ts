import { RepositoryName } from "../../../libs/contracts/internal.js";
import { isJsonObject } from "../../../libs/contracts/json-text.js";
import type { Method } from "../../../libs/contracts/methods.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { invalidRepository } from "../access/names.js";
import { jsonToBytes } from "./message-json.js";

/** A request that is parsed lazily, so that a caller sees validation errors only after authentication. */
export interface Payload {
  repository(): RepositoryName;
  bytes(): Uint8Array;
}

export const MAX_REQUEST_BYTES = 8 * 1024 * 1024;

export function requestTooLarge(): Refusal {
  return new Refusal("too_large", "The request is over 8 MiB: send it in smaller parts.");
}

export function binaryPayload(method: Method, bytes: Uint8Array): Payload {
  return {
    repository: () => {
      try {
        return RepositoryName.decode(bytes);
      } catch (cause) {
        const message = `The request is not a valid ${method.descriptor.input.name}: encode it from Muster's proto files.`;
        throw new Refusal("invalid_argument", message, {}, { cause });
      }
    },
    bytes: () => bytes,
  };
}

/** @param read Returns the request's JSON. It is called at most once. */
export function jsonPayload(method: Method, read: () => unknown): Payload {
  let json: unknown;
  return {
    repository: () => {
      json ??= read();
      if (!isJsonObject(json)) throw new Refusal("invalid_argument", "The request is not a JSON object: make it one.");
      const [owner, name] = [json.owner ?? "", json.name ?? ""];
      if (typeof owner !== "string" || typeof name !== "string") throw invalidRepository();
      return { owner, name };
    },
    bytes: () => jsonToBytes(method.descriptor.input, json ?? read()),
  };
}

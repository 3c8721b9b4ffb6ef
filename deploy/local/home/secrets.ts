import { randomBytes } from "node:crypto";
import { z } from "zod";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { inHome } from "./layout.js";
import { readIfPresent, writePrivateFile } from "./private-file.js";

/** The passwords and the admin token of a home, which stay the same from one start to the next. */
export class Secrets {
  readonly #path: string;
  readonly #values: Record<string, string>;

  constructor(home: string) {
    this.#path = inHome(home, "secrets");
    const text = readIfPresent(this.#path) ?? "{}";
    try {
      this.#values = z.record(z.string(), z.string()).parse(JSON.parse(text));
    } catch {
      // The parser's error stays out, since it quotes the file.
      throw new Refusal("invalid_argument", `${this.#path} is damaged: delete it, and Muster makes new secrets.`);
    }
  }

  get(name: string): string | undefined {
    return this.#values[name];
  }

  set(name: string, value: string): string {
    if (this.#values[name] !== value) {
      this.#values[name] = value;
      writePrivateFile(this.#path, `${JSON.stringify(this.#values, null, 2)}\n`);
    }
    return value;
  }

  /** Returns a password, which is generated on first use. */
  password(name: string): string {
    return this.get(name) ?? this.set(name, newPassword());
  }
}

/** Hexadecimal, so that it needs no escaping in an address, a statement or a configuration file. */
export function newPassword(): string {
  return randomBytes(24).toString("hex");
}

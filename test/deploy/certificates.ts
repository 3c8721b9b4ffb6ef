import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runOrThrow } from "../../deploy/local/programs/run-program.js";

const NEW_CERTIFICATE = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2".split(" ");

/** A private certificate authority. */
export async function newAuthority(folder: string) {
  const make = async (args: string[]) => {
    const name = randomUUID();
    const [certFile, keyFile] = [join(folder, `${name}.crt`), join(folder, `${name}.key`)];
    const output = ["-subj", `/CN=${name}`, "-out", certFile, "-keyout", keyFile];
    await runOrThrow("openssl", [...NEW_CERTIFICATE, ...output, ...args]);
    return { certFile, keyFile, cert: readFileSync(certFile, "utf8"), key: readFileSync(keyFile, "utf8") };
  };
  const own = await make([]);
  return {
    ...own,
    /** Gives what a Secret of the type `kubernetes.io/tls` holds. */
    async issue(names = "IP:127.0.0.1") {
      const extensions = ["-addext", `subjectAltName=${names}`, "-addext", "basicConstraints=CA:FALSE"];
      const { cert, key } = await make(["-CA", own.certFile, "-CAkey", own.keyFile, ...extensions]);
      return { "tls.crt": cert, "tls.key": key };
    },
  };
}

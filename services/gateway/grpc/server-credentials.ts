import { ServerCredentials } from "@grpc/grpc-js";
import type { Certificate } from "../certificate.js";

export function serverCredentials(certificate: Certificate | undefined): ServerCredentials {
  return certificate ? new RenewedCredentials(certificate) : ServerCredentials.createInsecure();
}

/** Needed because `ServerCredentials.createSsl` keeps its first certificate for as long as the server runs. */
class RenewedCredentials extends ServerCredentials {
  constructor(certificate: Certificate) {
    super({}, certificate.current);
    certificate.onRenewal((pair) => this.updateSecureContextOptions(pair));
  }

  override _equals(other: ServerCredentials): boolean {
    return other === this;
  }
}

/** The HTTP header and the gRPC trailer in which a successful call carries a warning. */
export const WARNING_HEADER = "muster-warning";

export const TOKEN_WARNING =
  "What you wrote holds what looks like a token. If it is real, revoke it, and have a maintainer remove it with `muster redact`: editing leaves it in the events.";

/**
 * If one end of a connection dies while the network is down, the other end gets no word of it. By default it would wait
 * two hours, for an answer or with a lock. So both ends probe a connection that has been silent for 10 seconds, once
 * a second, and give it up after 10 probes.
 */

/** Options for `pg`. Node sets the probes' interval and count. */
export const CLIENT_KEEP_ALIVE = { keepAlive: true, keepAliveInitialDelayMillis: 10_000 } as const;

/** Statements for the start of a session. */
export const SERVER_KEEP_ALIVE =
  "set tcp_keepalives_idle = 10; set tcp_keepalives_interval = 1; set tcp_keepalives_count = 10";

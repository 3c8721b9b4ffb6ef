import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, connect, type Server } from "node:net";
import type { Duplex } from "node:stream";
import { createServer as createTlsServer } from "node:tls";
import { newAuthority } from "../deploy/certificates.js";

/** Gives a plain server an https address, and starts a proxy that has a password and tunnels only to that address. */
export async function startProxy(plainUrl: string, folder: string) {
  const authority = await newAuthority(folder);
  const issued = await authority.issue();
  const sockets = new Set<Duplex>();
  /** The ports that the proxy's own connections come from. */
  const tunnels = new Set<number>();
  const join = (near: Duplex, port: number) => {
    const far = connect(port, "127.0.0.1");
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
    return far;
  };
  const listen = async (server: Server) => {
    await once(server.listen(0, "127.0.0.1"), "listening");
    return (server.address() as AddressInfo).port;
  };

  const secure = createTlsServer({ cert: issued["tls.crt"], key: issued["tls.key"] }, (socket) =>
    tunnels.has(socket.remotePort) ? join(socket, Number(new URL(plainUrl).port)) : socket.destroy(),
  );
  const port = await listen(secure);
  const proxy = createServer().on("connect", ({ url, headers }, socket) => {
    if (url !== `127.0.0.1:${port}` || headers["proxy-authorization"] !== `Basic ${btoa("team:secret")}`)
      return void socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    const far = join(socket, port).on("connect", () => {
      tunnels.add(far.localPort);
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
    });
  });
  const address = `http://team:secret@127.0.0.1:${await listen(proxy)}`;
  return {
    /** It refuses a connection that has not come through the proxy. */
    url: `https://127.0.0.1:${port}`,
    env: {
      HTTPS_PROXY: address,
      https_proxy: address,
      NO_PROXY: "",
      no_proxy: "",
      NODE_EXTRA_CA_CERTS: authority.certFile,
    },
    stop() {
      for (const socket of sockets) socket.destroy();
      for (const server of [secure, proxy]) server.close();
    },
  };
}

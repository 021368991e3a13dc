// npm's oidc-provider, in front of a keyless Honcho double that it guards with its own access tokens.
// Usage: node authorization_server.mjs FOLDER_WITH_NODE_MODULES HONCHO_URL
import { once } from "node:events";
import http from "node:http";
import { createRequire } from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";

const [folder, honcho] = process.argv.slice(2);
const entry = createRequire(path.resolve(folder, "package.json")).resolve("oidc-provider");
const { default: Provider } = await import(pathToFileURL(entry));

const server = http.createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;

const provider = new Provider(issuer, {
  scopes: ["openid", "offline_access", "read", "write"],
  clients: [
    {
      client_id: "given-client",
      application_type: "native",
      token_endpoint_auth_method: "none",
      redirect_uris: ["http://127.0.0.1/callback"],
      grant_types: ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"],
    },
  ],
  features: {
    registration: { enabled: true },
    deviceFlow: { enabled: true },
    revocation: { enabled: true },
  },
  rotateRefreshToken: true,
});

const seen = { refreshes: 0, revocations: 0, errors: [] };
const accessTokens = [];
provider.on("refresh_token.consumed", () => seen.refreshes++);
provider.on("grant.revoked", () => seen.revocations++);
provider.on("grant.error", (_, error) => seen.errors.push(error.error));
provider.on("access_token.saved", (token) => accessTokens.push(token));

async function guard(request, response) {
  const token = await provider.AccessToken.find(request.headers.authorization?.replace("Bearer ", ""));
  if (!token?.scopes.has("write")) {
    response.writeHead(401, { "Content-Type": "application/json" }).end('{"detail": "Invalid JWT"}');
    return;
  }
  const forward = http.request(honcho + request.url, { method: request.method, headers: request.headers });
  forward.on("response", (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
  forward.on("error", () => response.destroy());
  request.pipe(forward);
}

const oauth = provider.callback();
server.on("request", async (request, response) => {
  if (request.url.startsWith("/v3/")) {
    await guard(request, response);
  } else if (request.url === "/test/seen") {
    response.end(JSON.stringify(seen));
  } else if (request.url === "/test/expire") {
    await Promise.all(accessTokens.splice(0).map((token) => token.destroy()));
    response.end();
  } else {
    oauth(request, response);
  }
});
console.log(issuer);

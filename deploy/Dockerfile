# From the project's root: docker build -f deploy/Dockerfile -t muster:0.2.0 .
# For workers:             docker build -f deploy/Dockerfile --target worker -t muster-worker:0.2.0 .
ARG NODE_IMAGE=node:26-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN node scripts/build.mjs && npm prune --omit=dev --ignore-scripts && rm -rf node_modules/.cache

# Build an image of your own on this one, with the tools that your project's `setup` and `check` need.
FROM ${NODE_IMAGE} AS worker
RUN apt-get update && apt-get install -y --no-install-recommends bubblewrap ca-certificates git git-lfs openssh-client socat tini && rm -rf /var/lib/apt/lists/*
ARG AGENTS=@anthropic-ai/claude-code@2.1.358
RUN npm install --global ${AGENTS} && npm cache clean --force
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY deploy/start-worker.sh ./
RUN ln -s /app/dist/muster.cjs /usr/local/bin/muster
# NODE_ENV stays unset, or a project's `npm ci` would leave out its development tools.
ENV HOME=/home/node
USER 1000:1000
# tini collects the processes that an agent leaves behind.
ENTRYPOINT ["tini", "--", "sh", "/app/start-worker.sh"]

FROM ${NODE_IMAGE}
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
ENV NODE_ENV=production MUSTER_HOST=0.0.0.0
# A numeric user lets Kubernetes verify that the container does not run as root.
USER 1000:1000
EXPOSE 7420 7421
ENTRYPOINT ["node", "/app/dist/muster.js"]

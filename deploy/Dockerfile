# From the project's root: docker build -f deploy/Dockerfile -t muster:0.2.0 .
ARG NODE_IMAGE=node:26-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN node scripts/build.mjs && npm prune --omit=dev --ignore-scripts && rm -rf node_modules/.cache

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

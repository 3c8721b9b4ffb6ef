// @ts-check

const TESTS = "\\.test\\.ts$";

/** The layers in each folder, lowest first. A layer imports only those before it. `a|b` lie side by side. */
const LAYERS = {
  libs: ["contracts", "common", "domain", "server|client", "checkout", "cli"],
  "services/(?:tracker-projection|triage|review-gate|sources|runs|merge-queue)": [
    "model",
    "store|forge-clients|backends",
    "features",
    "service\\.ts",
  ],
  "services/worker": ["model", "git", "runs", "tasks", "service\\.ts"],
  "services/gateway/board": ["api", "routing", "components", "views", "app"],
};

/** @type {import("dependency-cruiser").IForbiddenRuleType[]} */
const layerRules = Object.entries(LAYERS).flatMap(([folder, layers]) =>
  layers.flatMap((layer, index) =>
    layer.split("|").map((name) => ({
      name: "imports-higher-layer",
      comment: "See the layers in docs/architecture.md.",
      severity: /** @type {const} */ ("error"),
      from: { path: `^${folder}/${name}/` },
      to: { path: `^${folder}/(?:${layers.slice(index).join("|")})(?:/|$)`, pathNot: `^${folder}/${name}/` },
    })),
  ),
);

/** @type {import("dependency-cruiser").IConfiguration} */
export default {
  forbidden: [
    ...layerRules,
    { name: "circle-of-files", severity: "error", from: {}, to: { circular: true } },
    {
      name: "circle-of-folders",
      severity: "error",
      scope: "folder",
      from: { path: "^(deploy|libs|services)/" },
      to: { circular: true },
    },
    {
      name: "service-imports-service",
      comment: "Services talk over NATS. Move what they share into libs/.",
      severity: "error",
      from: { path: "^services/([^/]+)/" },
      to: { path: "^services/", pathNot: "^services/$1/" },
    },
    {
      name: "library-imports-service",
      severity: "error",
      from: { path: "^libs/" },
      to: { path: "^services/" },
    },
    {
      name: "services-assembled-elsewhere",
      comment: "Only deploy/local puts services together.",
      severity: "error",
      from: { pathNot: ["^(deploy/local|libs|services|test)/", TESTS] },
      to: { path: "^services/" },
    },
    {
      name: "deploy-reaches-into-service",
      comment: "A service's service.ts is all that it offers.",
      severity: "error",
      from: { path: "^deploy/" },
      to: { path: "^services/", pathNot: "^services/[^/]+/service\\.ts$" },
    },
    {
      name: "imports-deploy",
      severity: "error",
      from: { path: "^(libs|services)/" },
      to: { path: "^deploy/" },
    },
    {
      name: "board-imports-server",
      comment: "The board is a client of the public API. It shares only that API's types with the server.",
      severity: "error",
      from: { path: "^services/gateway/board/" },
      to: { path: "^(libs|services)/", pathNot: "^services/gateway/board/", dependencyTypesNot: ["type-only"] },
    },
    {
      name: "source-imports-test",
      severity: "error",
      from: { pathNot: ["^test/", TESTS] },
      to: { path: ["^test/", TESTS] },
    },
    {
      name: "starts-process-directly",
      comment: "Start child processes through libs/common/process.ts.",
      severity: "error",
      from: { path: "^(deploy|libs|services)/", pathNot: ["^libs/common/process\\.ts$", TESTS] },
      to: { path: "^(node:)?child_process$" },
    },
    {
      name: "unresolved",
      comment: "An import that cannot be followed would slip past the other rules.",
      severity: "error",
      from: {},
      to: { couldNotResolve: true },
    },
  ],
  options: {
    // A test may import anything.
    doNotFollow: { path: ["node_modules", TESTS] },
    // Importing only a type crosses a boundary too.
    tsPreCompilationDeps: true,
    detectProcessBuiltinModuleCalls: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "require", "node", "default"] },
  },
};

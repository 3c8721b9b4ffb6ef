// @ts-check

const TESTS = "\\.test\\.ts$";

/** @type {import("dependency-cruiser").IConfiguration} */
export default {
  forbidden: [
    {
      name: "service-imports-service",
      comment: "Services talk over NATS. Move what they share into libs/.",
      severity: "error",
      from: { path: "^services/([^/]+)/", pathNot: TESTS },
      to: { path: "^services/", pathNot: "^services/$1/" },
    },
    {
      name: "library-imports-service",
      severity: "error",
      from: { path: "^libs/", pathNot: TESTS },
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
      from: { path: "^deploy/", pathNot: TESTS },
      to: { path: "^services/", pathNot: "^services/[^/]+/service\\.ts$" },
    },
    {
      name: "imports-deploy",
      severity: "error",
      from: { path: "^(libs|services)/", pathNot: TESTS },
      to: { path: "^deploy/" },
    },
    {
      name: "board-imports-server",
      comment: "The board is a client of the public API. It shares only that API's types with the server.",
      severity: "error",
      from: { path: "^services/gateway/board/", pathNot: TESTS },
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
    doNotFollow: { path: "node_modules" },
    // Importing only a type crosses a boundary too.
    tsPreCompilationDeps: true,
    detectProcessBuiltinModuleCalls: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "require", "node", "default"] },
  },
};

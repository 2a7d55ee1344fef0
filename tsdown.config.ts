import { defineConfig } from "tsdown";
import { inlineBundle } from "./scripts/inline-bundle.ts";

export default defineConfig({
  entry: {
    index: "packages/core/src/index.ts",
    express: "packages/express/src/index.ts",
    hono: "packages/hono/src/index.ts",
    dashboard: "packages/dashboard/src/index.ts",
    postgres: "packages/postgres/src/index.ts",
    testing: "packages/testing/src/index.ts",
    cli: "packages/cli/src/index.ts",
  },
  platform: "node",
  fixedExtension: false,
  dts: true,
  // zod is a development dependency so that the few parts in use are inlined: loading all of it takes about 80 ms.
  // The command's libraries are inlined too, so that an app installs nothing for it.
  deps: { onlyBundle: ["zod", "commander", "csv-stringify"] },
  plugins: [inlineBundle()],
});

import { defineConfig } from "vitest/config";
import { inlineBundle } from "./scripts/inline-bundle.ts";

export default defineConfig({
  plugins: [inlineBundle()],
  test: {
    include: ["packages/*/src/**/*.test.ts", "test/**/*.test.ts"],
    globalSetup: ["test/support/global-setup.ts"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Most of the slow tests wait for a lease or a lock, not for a processor.
    maxWorkers: 4,
    expect: { poll: { timeout: 20_000, interval: 25 } },
  },
});

import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

// Apart from `npm test`, since it installs Next.js and builds twice.
export default defineConfig({
  test: { ...base.test, include: ["test/nextjs/*.next.ts"], testTimeout: 300_000, hookTimeout: 300_000 },
});

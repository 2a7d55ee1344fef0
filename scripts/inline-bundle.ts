import { build } from "esbuild";
import type { Rolldown } from "tsdown";

const SUFFIX = "?bundle";

/**
 * Makes `import source from "./file.ts?bundle"` give that file and its imports as one CommonJS string.
 * A user's bundler would lose a worker's file, but cannot lose a string.
 */
export function inlineBundle(): Rolldown.Plugin & { enforce: "pre" } {
  return {
    name: "inline-bundle",
    enforce: "pre",
    async load(id) {
      if (!id.endsWith(SUFFIX)) return null;
      const { outputFiles } = await build({
        entryPoints: [id.slice(0, -SUFFIX.length)],
        bundle: true,
        write: false,
        platform: "node",
        target: "node20",
        format: "cjs",
      });
      return { code: `export default ${JSON.stringify(outputFiles[0]?.text)};`, moduleType: "js" };
    },
  };
}

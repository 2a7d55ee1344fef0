import { type BuildOptions, build } from "esbuild";
import type { Rolldown } from "tsdown";

const TARGETS: Record<string, BuildOptions> = {
  "?bundle": { platform: "node", target: "node20", format: "cjs" },
  "?browser": { platform: "browser", target: "es2022", format: "iife", minify: true },
};

/**
 * Makes `import source from "./file.ts?bundle"` give that file and its imports as one CommonJS string, and `?browser`
 * the same for a page's script or styles, minified. A user's bundler would lose a file, but cannot lose a string.
 */
export function inlineBundle(): Rolldown.Plugin & { enforce: "pre" } {
  return {
    name: "inline-bundle",
    enforce: "pre",
    async load(id) {
      const suffix = Object.keys(TARGETS).find((suffix) => id.endsWith(suffix));
      if (!suffix) return null;
      const { outputFiles } = await build({
        ...TARGETS[suffix],
        entryPoints: [id.slice(0, -suffix.length)],
        bundle: true,
        write: false,
      });
      return { code: `export default ${JSON.stringify(outputFiles[0]?.text)};`, moduleType: "js" };
    },
  };
}

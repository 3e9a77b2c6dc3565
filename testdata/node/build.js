// Builds the apps into the folder that is named.
import { build } from "esbuild";

await build({
  entryPoints: [`${import.meta.dirname}/apps/*`],
  outdir: process.argv[2],
  bundle: true,
  jsx: "automatic",
  define: { "process.env.NODE_ENV": '"production"', __VUE_OPTIONS_API__: "true", __VUE_PROD_DEVTOOLS__: "false" },
  logLevel: "error",
});

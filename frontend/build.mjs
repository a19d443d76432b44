// Builds the bundles that the Python package ships, so that installing it needs no Node.
import { build } from "esbuild";

const shared = {
  bundle: true,
  minify: true,
  target: ["chrome114", "firefox125", "safari17"],
  outdir: "../lmwidgets/explorer/static",
  banner: { js: "/* lmwidgets (MIT). Includes Preact (MIT, Jason Miller) and parts of d3 (ISC, Mike Bostock). */" },
};

await build({ ...shared, format: "esm", entryPoints: ["src/widget.ts", "src/widget.css"] });
await build({ ...shared, format: "iife", entryPoints: ["src/page.ts"] });

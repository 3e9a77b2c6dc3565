// Serves a project, and prints its address: vite.js dev|build FOLDER. `build` serves a minified build.
import react from "@vitejs/plugin-react";
import vue from "@vitejs/plugin-vue";
import { createServer as createNetServer } from "node:net";
import { join } from "node:path";
import { build, createServer, preview } from "vite";

const [mode, root] = process.argv.slice(2);
const address = { host: "127.0.0.1", port: await freePort() };
const config = {
  root,
  configFile: false,
  logLevel: "silent",
  cacheDir: join(root, "node_modules", ".vite"),
  plugins: [react(), vue()],
  server: address,
  preview: address,
  build: { sourcemap: true },
};

let server;
if (mode === "build") {
  await build(config);
  server = await preview(config);
} else {
  server = await (await createServer(config)).listen();
}
console.log(server.resolvedUrls.local[0]);
// The test holds this open, so the server never outlives it.
process.stdin.on("end", () => process.exit()).resume();

function freePort() {
  return new Promise((resolve) => {
    const probe = createNetServer().listen(0, "127.0.0.1", () => {
      const { port } = probe.address();
      probe.close(() => resolve(port));
    });
  });
}

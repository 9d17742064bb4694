// Runs test/*.test.ts with Node's own runner. Node 20 reads no TypeScript, so they are built first.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import esbuild from "esbuild";

fs.rmSync("lib/test", { recursive: true, force: true });
const { metafile } = esbuild.buildSync({
  entryPoints: ["test/*.test.ts"],
  outdir: "lib/test",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  platform: "node",
  metafile: true,
  loader: { ".css": "text", ".svg": "text" },
  logLevel: "warning",
});
const tests = ["--test", "--test-reporter=dot", ...Object.keys(metafile.outputs)];
process.exitCode = spawnSync(process.execPath, tests, { stdio: "inherit" }).status ?? 1;

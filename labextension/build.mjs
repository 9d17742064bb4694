// Builds the JupyterLab extension into prebuilt/, and the widget's and the report's scripts into
// the Python package. Both are committed, so that installing needs no Node.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import esbuild from "esbuild";

const STATIC = "../rocnb/views/static";
const own = JSON.parse(fs.readFileSync("package.json", "utf8"));
const hosted = Object.entries(own.dependencies).filter(([name]) => name.startsWith("@"));

function bundle(options) {
  return esbuild.buildSync({
    bundle: true,
    minify: true,
    metafile: true,
    target: "es2022",
    legalComments: "none",
    loader: { ".css": "text", ".svg": "text" },
    logLevel: "warning",
    ...options,
  });
}

function notices({ metafile }) {
  const folders = Object.keys(metafile.inputs).map((path) => /.*node_modules\/[^/]+/.exec(path));
  const texts = [...new Set(folders.filter(Boolean).map(String))].sort().map((folder) => {
    const { name, version } = JSON.parse(fs.readFileSync(`${folder}/package.json`, "utf8"));
    const licence = fs.readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
    return `${name} ${version}\n\n${fs.readFileSync(`${folder}/${licence}`, "utf8").trim()}\n`;
  });
  return ["The charting script bundles these libraries.\n", ...texts].join("\n-----\n\n");
}

// Vega has a file of its own, so that a change to our code does not rewrite a megabyte.
const licences = notices(
  bundle({
    entryPoints: ["src/result/engine.ts"],
    outfile: `${STATIC}/vega.js`,
    globalName: "rocnbEngine",
  }),
);
bundle({
  entryPoints: ["src/standalone/index.ts"],
  outfile: `${STATIC}/rocnb.js`,
  globalName: "rocnb",
});
bundle({ entryPoints: ["src/standalone/widget.ts"], outdir: STATIC, format: "esm" });

fs.rmSync("lib", { recursive: true, force: true });
bundle({
  entryPoints: ["src/lab/index.ts"],
  outdir: "lib",
  format: "esm",
  splitting: true,
  external: hosted.map(([name]) => name),
});
// Described from our own ranges, so that the result does not depend on an installed JupyterLab.
const core = {
  dependencies: Object.fromEntries(hosted),
  jupyterlab: { singletonPackages: hosted.map(([name]) => name) },
};
fs.writeFileSync("lib/core.json", JSON.stringify(core));
execFileSync(
  process.execPath,
  [
    "node_modules/@jupyter/builder/lib/build-labextension.js",
    "--core-package-file",
    "lib/core.json",
    ".",
  ],
  { stdio: "inherit" },
);

for (const folder of [STATIC, "prebuilt"]) fs.writeFileSync(`${folder}/NOTICES.txt`, licences);

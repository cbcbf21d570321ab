// Builds the page into the Python package, so that serving it takes no Node.

import { copyFile, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { build } from "esbuild";

const root = import.meta.dirname;
const outdir = join(root, "../host_agent/features/office/static");

/** The licence of every package that has code in the bundle. */
async function licences(inputs) {
  const folders = new Set(inputs.map((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0]));
  const texts = [];
  for (const folder of [...folders].filter(Boolean).sort()) {
    const file = (await readdir(join(root, folder))).sort().find((name) => /^licen[cs]e/i.test(name));
    if (!file) throw new Error(`${folder} has no licence file`);
    const text = await readFile(join(root, folder, file), "utf8");
    texts.push(`== ${folder.split("node_modules/").at(-1)} ==\n\n${text.trim()}\n`);
  }
  return texts.join("\n");
}

await rm(outdir, { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: ["src/main.tsx"],
  outdir,
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  target: ["chrome111", "firefox117", "safari16.4"],
  chunkNames: "[name]-[hash]",
  assetNames: "[name]",
  loader: { ".woff2": "file" },
  legalComments: "none",
  metafile: true,
});

// A lazy chunk's styles are in main.css as well, and nothing loads its own copy.
const outputs = Object.keys(metafile.outputs).map((path) => basename(path));
for (const name of outputs.filter((name) => name.endsWith(".css") && name !== "main.css")) {
  await rm(join(outdir, name));
}
for (const name of ["index.html", "icon.svg"]) await copyFile(join(root, "src", name), join(outdir, name));
await writeFile(join(outdir, "LICENSES.txt"), await licences(Object.keys(metafile.inputs)));

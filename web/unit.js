// Runs the tests in unit/. They import TypeScript, which Node 20 can't, so esbuild bundles them first.

import { spawnSync } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";

const outdir = await mkdtemp(join(tmpdir(), "longwire-unit-"));
try {
  await build({
    absWorkingDir: import.meta.dirname,
    entryPoints: ["unit/*.test.js"],
    outdir,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    format: "esm",
    platform: "node",
    sourcemap: "inline",
  });
  const run = spawnSync(process.execPath, ["--enable-source-maps", "--test"], {
    cwd: outdir,
    stdio: "inherit",
  });
  process.exitCode = run.status ?? 1;
} finally {
  await rm(outdir, { recursive: true });
}

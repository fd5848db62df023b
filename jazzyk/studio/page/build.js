// Bundles the page into ../dist, which the binary embeds. With --check it only compares; --tests builds the tests.

import { build } from "esbuild";
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { basename } from "node:path";

const DIST = "../dist";

/** The notice of each package that has a part in the bundle. */
function licences(inputs) {
  const folders = inputs.flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []);
  const notices = [...new Set(folders)].sort().map((folder) => {
    const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
    const file = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
    if (!file) throw new Error(`${name} has no licence file`);
    return `${name} ${version}\n\n${readFileSync(`${folder}/${file}`, "utf8").replaceAll("\r", "").trim()}\n`;
  });
  return ["The studio's page holds these libraries and fonts.\n", ...notices].join(`\n${"-".repeat(80)}\n`);
}

async function page() {
  const { outputFiles, metafile } = await build({
    entryPoints: { studio: "src/main.tsx" },
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome123", "firefox120", "safari17.5"],
    loader: { ".woff2": "dataurl" },
    legalComments: "none",
    banner: { js: "// Built from ../page by `make page`. The libraries' notices are in licences.txt." },
    outdir: DIST,
    metafile: true,
    write: false,
  });
  return [
    ...outputFiles.map((file) => [basename(file.path), file.text]),
    ...["index.html", "icon.svg"].map((name) => [name, readFileSync(`src/${name}`, "utf8")]),
    ["licences.txt", licences(Object.keys(metafile.inputs))],
  ];
}

if (process.argv.includes("--tests")) {
  await build({
    entryPoints: ["tests/*.test.ts"],
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    outdir: "node_modules/.cache/tests",
  });
} else if (process.argv.includes("--check")) {
  for (const [name, text] of await page()) {
    if (readFileSync(`${DIST}/${name}`, "utf8") !== text) {
      console.error(`jazzyk/studio/dist/${name} does not match its source: run \`make page\``);
      process.exitCode = 1;
    }
  }
} else {
  mkdirSync(DIST, { recursive: true });
  for (const [name, text] of await page()) writeFileSync(`${DIST}/${name}`, text);
}

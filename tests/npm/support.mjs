// Installs the packed package into a project of its own.

import { execFileSync, spawnSync } from "node:child_process";

import { repository, tempFolder } from "../support.mjs";

/** The project is removed when the test `t` ends. */
export function install(t) {
  const project = tempFolder(t);
  project.write("package.json", '{"type": "module"}');
  const words = ["install", "--offline", "--no-audit", "--silent", repository("dist/afterwire.tgz")];
  execFileSync("npm", words, { cwd: project.root });
  return project;
}

/** All that the package exports. */
export const load = (t) => import(install(t).write("all.js", 'export * from "afterwire";'));

/** What TypeScript has to say of a file in the project. `options` are further ones for it. */
export function typeErrors(project, source, ...options) {
  const words = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022", ...options, project.write("use.ts", source)];
  const run = spawnSync(repository("tests/node_modules/.bin/tsc"), words, { cwd: project.root, encoding: "utf8" });
  return run.stdout + run.stderr;
}

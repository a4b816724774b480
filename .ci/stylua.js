// Checks that Luau files are formatted by StyLua, or with --write formats them.

import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import process from "node:process";

const { Config, LuaVersion, OutputVerification, formatCode } = createRequire(import.meta.url)("@johnnymorganz/stylua");

const words = process.argv.slice(2);
for (const file of words.filter((word) => word !== "--write")) {
  const config = Config.new();
  config.syntax = LuaVersion.Luau;
  const source = readFileSync(file, "utf8");
  const formatted = formatCode(source, config, undefined, OutputVerification.None);
  if (words.includes("--write")) {
    writeFileSync(file, formatted);
  } else if (formatted !== source) {
    console.error(`${file} is not formatted. Run: node .ci/stylua.js --write ${file}`);
    process.exitCode = 1;
  }
}

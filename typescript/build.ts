// Builds dist/, which is all that the package holds: the code, its public types and the contract.
import { execFileSync } from "node:child_process";
import { cpSync, globSync, rmSync } from "node:fs";
import { basename } from "node:path";

process.chdir(import.meta.dirname);
const run = (script: string, ...args: string[]) =>
  execFileSync(process.execPath, [script, ...args], { stdio: "inherit" });
const remove = (path: string) => rmSync(path, { recursive: true, force: true });

remove("dist");
remove("src/generated");
const contract = globSync("mcpfront/v1/*.proto", { cwd: "../proto" });
for (const file of contract) cpSync(`../proto/${file}`, `dist/proto/${file}`);

// These options must be those with which src/contract.ts loads the files.
run(
  "node_modules/@grpc/proto-loader/build/bin/proto-loader-gen-types.js",
  ...["--defaults", "--longs=Number", "--enums=String", "--grpcLib=@grpc/grpc-js"],
  ...["--includeDirs=../proto", "--outDir=src/generated", "--importFileExtension=.ts", ...contract],
);
run("node_modules/typescript/bin/tsc", "--project", "tsconfig.build.json");

// The contract's types are no part of what the package promises.
const published = ["index.d.ts", "backend.d.ts", "types.d.ts", "errors.d.ts", "testing.d.ts"];
remove("dist/generated");
for (const file of globSync("dist/*.d.ts")) if (!published.includes(basename(file))) remove(file);

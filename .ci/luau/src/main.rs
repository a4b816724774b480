//! Runs Luau's type checker and linter, in strict mode, on every script of some packs.
//!
//! The checker sees one file at a time, and resolves no `require`. So each `require` is replaced by the required
//! file, wrapped in a function and on the same line, and the exported types of `@hylith` and `@test` become globals.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use luau_analyze::Checker;

fn main() -> ExitCode {
    let (mut files, mut findings) = (0, 0);
    for pack in std::env::args().skip(1).map(PathBuf::from) {
        let mut checker = Checker::new().expect("the checker starts");
        checker.add_definitions(&definitions(&pack)).expect("the generated types are valid");
        for file in scripts(&pack.join("Scripts")) {
            files += 1;
            for finding in checker.check(&expand(&file)).expect("the checker runs").diagnostics {
                println!("{}:{}: {}", file.display(), finding.line + 1, finding.message);
                findings += 1;
            }
        }
    }
    println!("Checked {files} Luau files: {findings} findings.");
    if files > 0 && findings == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn scripts(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).expect("the folder exists").map(|entry| entry.expect("it can be read").path());
    paths.flat_map(|path| if path.is_dir() { scripts(&path) } else { vec![path] }).collect()
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The types of both modules, and a global for the value of each.
fn definitions(pack: &Path) -> String {
    let (api, test) = (read(&pack.join(".hylith/hylith.luau")), read(&pack.join(".hylith/test.luau")));
    let api = api.replace("return (nil :: any) :: Hylith", "declare hylithModule: Hylith");
    let player = &test[test.find("export type Player").expect("the test module has this type")..];
    let player = &player[..player.find("\n}").expect("the type ends") + 2];
    let functions = test.lines().filter_map(|line| line.strip_prefix("function test.")).map(|line| {
        let (name, signature) = line.split_at(line.find('(').expect("a function has parameters"));
        match signature.rsplit_once("): ") {
            Some((parameters, result)) => format!("{name}: {parameters}) -> {result},\n"),
            None => format!("{name}: {signature} -> (),\n"),
        }
    });
    format!("{api}\n{}\ndeclare testModule: {{ {} }}", global_types(player), functions.collect::<String>())
}

/// Turns type names such as `hylith.Entity` into `Entity`. Only types start with a capital.
fn global_types(source: &str) -> String {
    let mut source = source.to_owned();
    for letter in 'A'..='Z' {
        for module in ["hylith", "test"] {
            source = source.replace(&format!("{module}.{letter}"), &letter.to_string());
        }
    }
    source
}

/// A file with everything that it requires put in place. Its own lines keep their numbers.
fn expand(file: &Path) -> String {
    let expand_line = |line: &str| {
        let Some((before, rest)) = line.split_once("require(\"") else { return line.to_owned() };
        let (name, after) = rest.split_once("\")").expect("a require has one string");
        if let Some(module) = name.strip_prefix('@') {
            return format!("{before}{module}Module{after}");
        }
        let required = expand(&file.with_file_name(format!("{name}.luau")));
        if before.trim().is_empty() {
            // Nothing uses its value, and it is checked as a file of its own.
            return format!("{before}print(\"{name}\"){after}");
        }
        let code = required.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("--"));
        format!("{before}(function() {} end)(){after}", code.collect::<Vec<_>>().join(" "))
    };
    // What is put in place shares a line with its neighbours, and names the same modules.
    let source = global_types(&read(file)).replacen("--!strict", "--!nolint SameLineStatement", 1);
    source.lines().map(expand_line).collect::<Vec<_>>().join("\n")
}

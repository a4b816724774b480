//! Follows the tutorial `docs/first-mod.md`, block by block.
//!
//! An `sh` block holds commands, of which `hylith demo` runs on until `stop`. A `console` block holds lines that are typed
//! into the demo, a `diff` block an edit, and a `text` block lines that the step before it must print.

use std::fs;
use std::path::Path;

use crate::process::{Served, run};

#[test]
fn the_tutorial_works_as_it_is_written() {
    let page = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/first-mod.md")).unwrap();
    let dir = tempfile::tempdir().unwrap();
    let (mut demo, mut output, mut demo_count): (Option<Served>, String, u32) = (None, String::new(), 0);
    for block in page.split("```").skip(1).step_by(2) {
        let (language, body) = block.split_once('\n').unwrap();
        match language {
            "sh" => {
                for line in body.lines() {
                    let args: Vec<&str> = line.split('#').next().unwrap().split_whitespace().skip(1).collect();
                    if args[0] == "demo" {
                        let served =
                            Served::spawn(dir.path(), &[&args[..], &["--port", "0", "--dashboard", "off"]].concat());
                        served.wait_for("The bots are playing");
                        (demo, demo_count) = (Some(served), demo_count + 1);
                    } else {
                        let finished = run(dir.path(), &args, "");
                        output = finished.stdout + &finished.stderr;
                        assert!(finished.code == 0 || args[0] == "check", "{line}: {output}");
                    }
                }
            }
            "console" => {
                for line in body.lines().map(|line| line.strip_prefix("> ").ok_or(line)) {
                    match line {
                        Ok("stop") => demo.take().unwrap().stop(),
                        Ok(typed) => demo.as_mut().unwrap().type_line(typed),
                        Err(reply) => _ = demo.as_ref().unwrap().wait_for(reply.trim_end_matches("...")),
                    }
                }
            }
            "diff" => {
                let line = |mark| body.lines().find_map(|line| line.strip_prefix(mark)).unwrap();
                let path = dir.path().join(line("--- "));
                let text = fs::read_to_string(&path).unwrap();
                assert!(text.contains(line("-  ")), "{body}");
                fs::write(path, text.replace(line("-  "), line("+  "))).unwrap();
            }
            _ => {
                for line in body.lines() {
                    assert!(output.contains(line), "{line:?} is not in:\n{output}");
                }
            }
        }
    }
    assert!(demo.is_none() && demo_count == 2);
}

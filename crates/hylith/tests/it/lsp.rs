//! `hylith lsp` with a real editor.

use std::process::{Command, Stdio};

use serde_json::Value;

use crate::process::run;

const ITEM: &str = "Mod/Server/Item/Items/Mod_Sword.json";

/// What Neovim does, one command after the other. It misspells a key without saving, and then uses each feature.
const COMMANDS: [&str; 10] = [
    "client = (vim.lsp.start or vim.lsp.start_client)({cmd = {vim.env.HYLITH, 'lsp'}, root_dir = vim.fn.getcwd()}); \
     vim.lsp.buf_attach_client(0, client)",
    "vim.cmd('%s/MaxDurability/MaxDurabilty/'); vim.wait(60000, function() return #vim.diagnostic.get(0) > 0 end)",
    "result = {diagnostic = vim.diagnostic.get(0)[1].message}",
    "ask = function(method, word) vim.fn.search(word, 'w'); \
     local params = vim.lsp.util.make_position_params(0, 'utf-16'); \
     params.range = {start = params.position, ['end'] = params.position}; params.context = {}; \
     return vim.lsp.buf_request_sync(0, 'textDocument/' .. method, params, 60000)[client].result end",
    "vim.lsp.util.apply_workspace_edit(ask('codeAction', 'MaxDurabilty')[1].edit, 'utf-16')",
    "result.is_fixed = vim.wait(60000, function() return #vim.diagnostic.get(0) == 0 end)",
    "result.hover = ask('hover', 'MaxDurability').contents.value",
    "result.definition = ask('definition', 'Mod_Sword_Swing')[1].uri",
    "result.completion = ask('completion', 'Mod_Block').items[1].label",
    "result.references = #ask('references', 'Mod_Block'); io.stdout:write(vim.fn.json_encode(result))",
];

#[test]
#[ignore = "needs Neovim"]
fn neovim_gets_diagnostics_fixes_hover_completion_and_navigation() {
    let dir = tempfile::tempdir().unwrap();
    assert_eq!(run(dir.path(), &["new", "Mod", "--template", "item"], "").code, 0);
    let output = Command::new("nvim")
        .args(["--headless", "--clean", "-n", ITEM, "-c", &format!("lua {}", COMMANDS.join("; ")), "-c", "qall!"])
        .env("HYLITH", env!("CARGO_BIN_EXE_hylith"))
        .envs(["XDG_CACHE_HOME", "XDG_STATE_HOME"].map(|name| (name, dir.path())))
        .current_dir(dir.path())
        .stdin(Stdio::null())
        .output()
        .unwrap();
    let result: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    for (feature, expected) in [
        ("diagnostic", "did you mean `MaxDurability`?"),
        ("is_fixed", "true"),
        ("hover", "the durability of a new one"),
        ("definition", "RootInteractions/Mod_Sword_Swing.json"),
        ("completion", "Mod_Block"),
        ("references", "1"),
    ] {
        assert!(result[feature].to_string().contains(expected), "{feature}: {result}");
    }
}

#[test]
fn input_that_is_not_the_protocol_ends_the_server_with_a_reason() {
    let dir = tempfile::tempdir().unwrap();
    let ended = run(dir.path(), &["lsp", "--stdio"], "Content-Length: 99999999999\r\n\r\n");
    assert_eq!((ended.code, &*ended.stdout), (1, ""));
    assert!(ended.stderr.contains("at most 64 MiB"), "{}", ended.stderr);
}

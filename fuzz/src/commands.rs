//! The input is the arguments of a command.

use hylith_server::Words;

use crate::within;

pub(crate) fn check(input: &[u8]) -> bool {
    let Ok(line) = str::from_utf8(input) else { return false };
    let count = within(0, || Words::new(line).count());
    assert!(count <= line.split_whitespace().count());
    let plain = |text: &str| text.replace(|c: char| c.is_whitespace() || "\"'“”".contains(c), "");
    assert_eq!(plain(&Words::new(line).collect::<String>()), plain(line));
    assert_eq!(plain(Words::new(line).rest().unwrap_or_default()), plain(line));
    true
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    ["Bob 7d it's griefing", r#"set "Old Town" 'the "Inn"' """#, "“a b”\u{a0}c\t\"open"].map(Into::into).into()
}

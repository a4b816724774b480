//! Lines of text of a bounded length.

use std::io::{self, BufRead, Read};

/// Why a line was skipped.
#[derive(Debug, PartialEq)]
pub(crate) enum BadLine {
    TooLong,
    NotText,
}

/// The lines of `input`, without a byte-order mark or surrounding white space. Blank ones are left out.
pub(crate) fn read(mut input: impl BufRead, limit: usize) -> impl Iterator<Item = io::Result<Result<String, BadLine>>> {
    let mut next = move || loop {
        let mut line = Vec::new();
        if input.by_ref().take(limit as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        if line.len() > limit && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            return Ok(Some(Err(BadLine::TooLong)));
        }
        let Ok(text) = hylith_text::decode(&line) else { return Ok(Some(Err(BadLine::NotText))) };
        if !text.trim_ascii().is_empty() {
            return Ok(Some(Ok(text.trim_ascii().to_owned())));
        }
    };
    std::iter::from_fn(move || next().transpose())
}

#[cfg(test)]
mod tests {
    use super::BadLine;

    #[test]
    fn a_bad_line_is_skipped_and_the_rest_are_read() {
        let lines = super::read(&b"\xef\xbb\xbfone\r\n\n0123456789abc\n01234567\ncaf\xe9\ntwo"[..], 8);
        let lines: Vec<_> = lines.map(Result::unwrap).collect();
        let text = |text: &str| Ok(text.to_owned());
        assert_eq!(lines, [text("one"), Err(BadLine::TooLong), text("01234567"), Err(BadLine::NotText), text("two")]);
    }
}

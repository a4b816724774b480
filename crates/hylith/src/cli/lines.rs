//! Lines of a bounded length.

use std::io::{self, BufRead, Read};

/// A line that was over the limit, and was skipped.
pub(crate) struct TooLong;

/// The lines of `input`, without a byte-order mark or surrounding white space. Blank ones are left out.
pub(crate) fn read(
    mut input: impl BufRead,
    limit: usize,
) -> impl Iterator<Item = io::Result<Result<Vec<u8>, TooLong>>> {
    let mut next = move || loop {
        let mut line = Vec::new();
        if input.by_ref().take(limit as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        if line.len() > limit && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            return Ok(Some(Err(TooLong)));
        }
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if !line.is_empty() {
            return Ok(Some(Ok(line.to_vec())));
        }
    };
    std::iter::from_fn(move || next().transpose())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_long_line_is_skipped_and_the_rest_are_read() {
        let lines = super::read("\u{feff}one\r\n\n0123456789abc\n01234567\ntwo".as_bytes(), 8);
        let lines: Vec<_> = lines.map(|line| line.unwrap().ok().map(|line| String::from_utf8(line).unwrap())).collect();
        assert_eq!(lines, [Some("one".into()), None, Some("01234567".into()), Some("two".into())]);
    }
}

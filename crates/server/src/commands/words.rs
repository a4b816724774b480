//! Splits a command's arguments into words.

/// Each opening quote with its closing one. Phones type the curly ones.
const QUOTES: [(char, char); 3] = [('"', '"'), ('\'', '\''), ('“', '”')];

/// The words of a line, which white space separates.
///
/// What is in quotes is one word, if the opening quote starts a word and the closing one ends a word. Any other quote is
/// an ordinary character, so an apostrophe needs no care. There are no escapes: put one kind of quote inside another.
///
/// ```
/// let words: Vec<_> = hylith_server::Words::new(r#"set "Old Town" it's"#).collect();
/// assert_eq!(words, ["set", "Old Town", "it's"]);
/// ```
#[derive(Clone, Debug)]
pub struct Words<'a> {
    rest: &'a str,
    /// For each kind of quote, whether the line is known to have no further closing one. That keeps the time linear.
    lacks_closing: [bool; QUOTES.len()],
}

impl<'a> Words<'a> {
    /// The words of `line`.
    pub fn new(line: &'a str) -> Self {
        Self { rest: line.trim(), lacks_closing: Default::default() }
    }

    /// Takes all that is left, as it was typed. If that is a single word, it is given without its quotes.
    pub fn rest(&mut self) -> Option<&'a str> {
        let (all, first) = (self.rest, self.next()?);
        Some(if std::mem::take(&mut self.rest).is_empty() { first } else { all })
    }

    /// The word in quotes at the start, and what follows it.
    fn split_quoted(&mut self) -> Option<(&'a str, &'a str)> {
        let kind = QUOTES.iter().position(|&(opening, _)| self.rest.starts_with(opening))?;
        if self.lacks_closing[kind] {
            return None;
        }
        let (opening, closing) = QUOTES[kind];
        let inside = &self.rest[opening.len_utf8()..];
        let mut splits = inside.match_indices(closing).map(|(at, quote)| (&inside[..at], &inside[at + quote.len()..]));
        let found = splits.find(|(_, after)| after.chars().next().is_none_or(char::is_whitespace));
        self.lacks_closing[kind] = found.is_none();
        found
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        if self.rest.is_empty() {
            return None;
        }
        let (word, after) =
            self.split_quoted().or_else(|| self.rest.split_once(char::is_whitespace)).unwrap_or((self.rest, ""));
        self.rest = after.trim_start();
        Some(word)
    }
}

/// A value in the form in which it has to be typed.
pub(super) fn quote(value: String) -> String {
    if !value.contains(char::is_whitespace) {
        value
    } else if value.contains('"') {
        format!("'{value}'")
    } else {
        format!("\"{value}\"")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_quotes_round_whole_words_count() {
        let split = |line| Words::new(line).collect::<Vec<_>>().join("|");
        assert_eq!(split(r#" a  "b c" 'd "e" f' “g h” "" "#), r#"a|b c|d "e" f|g h|"#);
        assert_eq!(split(r#"it's "open 5" a"b c"#), r#"it's|open 5|a"b|c"#);
        assert_eq!(split(r#""no end"here 'tis ""#), r#"no end"here 'tis "#);
        assert_eq!(split(r#""no end 'tis"#), r#""no|end|'tis"#);
    }

    #[test]
    fn the_rest_keeps_its_spaces_and_quotes_unless_it_is_one_word() {
        let rest = |line| Words::new(line).rest();
        assert_eq!(
            [rest(r#"said  "hi there""#), rest(r#""hi there""#), rest(" ")],
            [Some(r#"said  "hi there""#), Some("hi there"), None]
        );
    }
}

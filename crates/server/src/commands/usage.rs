//! What a command's usage says about its arguments.
//!
//! ` | ` separates whole forms, `a|b` is a choice for one word, `[...]` may be left out, and a word with a capital letter
//! is a placeholder.

/// How many forms one usage is expanded into.
const MAX_FORMS: usize = 128;

/// The words after the command's name in one way to call it. A word may still be a choice.
pub(super) type Form = Vec<String>;

pub(super) fn forms(usage: &str) -> Vec<Form> {
    let spaced = usage.replace("...", " ").replace('[', " [ ").replace(']', " ] ");
    alternatives(&mut spaced.split_whitespace().skip(1))
}

pub(super) fn is_placeholder(word: &str) -> bool {
    word.contains(char::is_uppercase)
}

/// The words that may follow those that have been typed.
pub(super) fn next_words<'a>(forms: &'a [Form], typed: &[&str]) -> impl Iterator<Item = &'a str> {
    let fits = |(word, typed): (&String, &&str)| {
        word.split('|').any(|choice| is_placeholder(choice) || choice.eq_ignore_ascii_case(typed))
    };
    let fitting = forms.iter().filter(move |form| form.iter().zip(typed).all(fits));
    fitting.filter_map(|form| form.get(typed.len())).map(String::as_str)
}

/// Reads up to the closing bracket or the end.
fn alternatives<'a>(words: &mut impl Iterator<Item = &'a str>) -> Vec<Form> {
    let (mut done, mut in_progress) = (Vec::new(), vec![Form::new()]);
    while let Some(word) = words.next() {
        match word {
            "]" => break,
            "|" => done.append(&mut std::mem::replace(&mut in_progress, vec![Form::new()])),
            "[" => {
                let tails = [vec![Form::new()], alternatives(words)].concat();
                let joined =
                    in_progress.iter().flat_map(|head| tails.iter().map(move |tail| [&head[..], tail].concat()));
                in_progress = joined.take(MAX_FORMS).collect();
            }
            word => in_progress.iter_mut().for_each(|form| form.push(word.into())),
        }
    }
    done.append(&mut in_progress);
    done.truncate(MAX_FORMS);
    done
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_usage_unfolds_into_its_forms() {
        let forms = |usage| super::forms(usage).iter().map(|form| form.join(" ")).collect::<Vec<_>>();
        assert_eq!(forms("sp ..."), [""]);
        assert_eq!(forms("tp [PLAYER] X Y Z"), ["X Y Z", "PLAYER X Y Z"]);
        assert_eq!(forms("w list | add NAME [a|b [N]]"), ["list", "add NAME", "add NAME a|b", "add NAME a|b N"]);
    }
}

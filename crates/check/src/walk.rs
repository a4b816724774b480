//! Goes through a file after the readers, to find the keys that none of them knows and the names that it refers to.

use hylith_content::reading::AssetKind;
use hylith_packs::{Diagnostic, Span, Trace, Value, limits};

use crate::catalog::ends_with;
use crate::files::FileType;
use crate::glossary::{GLOSSARY, LinkRule, Scope};
use crate::near_miss::is_typo;
use crate::reading::Document;

/// The endings by which a string is taken for the path of a file below `Common`, under any key.
const FILE_ENDINGS: [&str; 4] = [".png", ".blockymodel", ".blockyanim", ".ogg"];
/// The most keys that the advice for an unknown one lists.
const MAX_LISTED_KEYS: usize = 10;

/// A place where a file names an asset, a file or a text.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Link {
    /// What is named.
    pub kind: AssetKind,
    /// The name.
    pub name: String,
    /// Where it is written.
    pub span: Span,
    /// Whether the game refuses the file if the name does not exist.
    pub is_required: bool,
}

/// What a walk has found.
#[derive(Default)]
pub(crate) struct Walked {
    pub(crate) findings: Vec<Diagnostic>,
    pub(crate) links: Vec<Link>,
}

pub(crate) fn walk(document: &Document) -> Walked {
    let mut walker = Walker { document, walked: Walked::default() };
    // What the game does about a missing name is only known for its assets.
    let is_strict = matches!(document.file_type, FileType::Asset(_) | FileType::NpcAsset(_) | FileType::Graph(_));
    walker.value(&document.json, root_scope(document.file_type), None, is_strict);
    walker.walked
}

pub(crate) fn root_scope(file_type: FileType) -> Scope<'static> {
    Scope { shape: file_type.shape(), is_in_generator: matches!(file_type, FileType::Graph(_)), ..Scope::default() }
}

/// The scope of an object, with what a reader has said that it is.
pub(crate) fn scope_of<'a>(trace: &Trace, object: &Value, scope: Scope<'a>) -> Scope<'a> {
    Scope { shape: trace.kind(object).map_or(scope.shape, |kind| kind.name), ..scope }
}

/// The kind of name that an object in `scope` has under a key, by the glossary or because it is an asset's `Parent`.
pub(crate) fn link_rule(scope: Scope<'_>, key: &str) -> Option<LinkRule> {
    if key == "Parent" && has_parent(scope) {
        return Some(LinkRule { kind: AssetKind::named(scope.shape), is_required: true, is_in_keys: false });
    }
    GLOSSARY.link(scope, key)
}

/// Whether an object is an asset that can have `Parent` and `Tags`.
pub(crate) fn has_parent(scope: Scope<'_>) -> bool {
    let kind = AssetKind::named(scope.shape);
    !scope.is_in_generator && !kind.folder.is_empty() && ![AssetKind::ROLE, AssetKind::PREFAB].contains(&kind)
}

/// The kind of name that a string is, if a reader has said so or `rule` does.
pub(crate) fn link_at(trace: &Trace, value: &Value, rule: Option<LinkRule>, scope: Scope<'_>) -> Option<LinkRule> {
    match (rule, trace.kind(value)) {
        (Some(rule), _) if !rule.is_in_keys => Some(rule),
        // The generators put a placeholder where a name is missing.
        (_, Some(kind)) if kind.is_link => {
            Some(LinkRule { kind: AssetKind::named(kind.name), is_required: !scope.is_in_generator, is_in_keys: false })
        }
        _ => None,
    }
}

struct Walker<'a> {
    document: &'a Document,
    walked: Walked,
}

impl Walker<'_> {
    /// `rule` is that of the key that holds the value. Without `is_strict`, no link is required.
    fn value(&mut self, value: &Value, scope: Scope<'_>, rule: Option<LinkRule>, is_strict: bool) {
        if let Some(text) = value.as_str() {
            let rule = link_at(&self.document.trace, value, rule, scope).or_else(|| rule_by_form(text));
            self.add_link(value, rule, is_strict);
        } else if let Some(items) = value.as_array() {
            for item in items {
                self.value(item, scope, rule, is_strict);
            }
        } else if value.as_object().is_some() {
            self.object(value, scope_of(&self.document.trace, value, scope), rule, is_strict);
        } else if let Some(rule) = rule.filter(|rule| is_strict && !rule.is_in_keys && !value.is_null()) {
            let message =
                format!("`{:.40}` stands where the name of the {} belongs", value.span().text(), rule.kind.name);
            let finding = Diagnostic::error("wrong-type", message).with_help("write the name, in double quotes");
            self.walked.findings.push(finding.at(value.span()));
        }
    }

    fn object(&mut self, object: &Value, scope: Scope<'_>, rule: Option<LinkRule>, is_strict: bool) {
        let Document { trace, file_type, .. } = self.document;
        let (is_record, is_open) = (trace.is_record(object), trace.is_open(object));
        let has_known_keys = is_record && !is_open && matches!(file_type, FileType::Asset(_));
        for (name, value) in object.as_object().unwrap_or_default() {
            let key = name.as_str().unwrap_or_default();
            if key.starts_with('$') || key == "Tags" || key == "Metadata" {
                continue;
            }
            let is_used = trace.is_used(name);
            // The game's motion controllers have more keys than are known, so only a slip is reported there.
            let is_slip = || scope.holder == "MotionControllerList" && is_slip(key, &trace.requested_keys(object));
            if !is_used && ((has_known_keys && !is_known(scope, key)) || is_slip()) {
                self.report_unknown_key(object, name, scope);
                continue;
            }
            self.add_link(name, rule.filter(|rule| rule.is_in_keys), is_strict);
            if is_open && !is_used {
                // The key is of a type that Hylith does not know, so only the rules for any place apply.
                self.value(value, Scope::default(), link_rule(Scope::default(), key), false);
            } else {
                self.value(value, scope.inner(key), link_rule(scope, key), is_strict);
            }
        }
    }

    fn add_link(&mut self, value: &Value, rule: Option<LinkRule>, is_strict: bool) {
        let (Some(rule), Some(name)) = (rule, value.as_str()) else { return };
        // A text may stand in the place of its key, and is then shown as it is.
        let is_plain_text = rule.kind == AssetKind::TEXT && !is_key_like(name);
        if !name.is_empty() && !is_plain_text && !name.eq_ignore_ascii_case("super") {
            let (span, is_required) = (value.span().clone(), rule.is_required && is_strict);
            self.walked.links.push(Link { kind: rule.kind, name: name.to_owned(), span, is_required });
        }
    }

    fn report_unknown_key(&mut self, object: &Value, name: &Value, scope: Scope<'_>) {
        if self.walked.findings.len() == limits::FINDINGS_PER_FILE {
            return;
        }
        let key = name.as_str().unwrap_or_default();
        if key.eq_ignore_ascii_case("Parent")
            && has_parent(scope)
            && object.span().range() == self.document.json.span().range()
        {
            // The loader has reported its letter case.
            return;
        }
        let mut known = known_keys(&self.document.trace, object, scope);
        known.retain(|other| object.get(other).is_none());
        let mut finding = Diagnostic::warning("unknown-key", format!("the key `{key}` is not used")).at(name.span());
        let help = match known.len() {
            1..=MAX_LISTED_KEYS => format!("remove it, or write one of these: {}", known.join(", ")),
            _ => "remove it, unless it is of a plugin or of a newer game".to_owned(),
        };
        finding = finding.with_help(help);
        finding = finding.with_suggestion(key, known.iter().copied());
        if let Some(meant) = known.iter().find(|other| other.eq_ignore_ascii_case(key)) {
            finding = finding.replacing(name.span(), format!("\"{meant}\""));
        }
        self.walked.findings.push(finding);
    }
}

/// Every key that an object may have: those that the readers asked it for, and the game's others.
pub(crate) fn known_keys<'a>(trace: &'a Trace, object: &Value, scope: Scope<'_>) -> Vec<&'a str> {
    let mut keys = trace.requested_keys(object);
    let common = if has_parent(scope) { &["Parent", "Tags"][..] } else { &[] };
    for key in GLOSSARY.unread_keys(scope).into_iter().chain(common.iter().copied()) {
        if !keys.contains(&key) {
            keys.push(key);
        }
    }
    keys
}

/// Whether a key is one keystroke from a known one.
fn is_slip(key: &str, known: &[&str]) -> bool {
    known.iter().any(|other| is_typo(key.as_bytes(), other.as_bytes()))
}

fn is_known(scope: Scope<'_>, key: &str) -> bool {
    (key == "Parent" && has_parent(scope)) || GLOSSARY.is_unread(scope, key)
}

/// The kind of name that a string under an unknown key looks like.
fn rule_by_form(text: &str) -> Option<LinkRule> {
    let kind = if text.starts_with("server.") {
        AssetKind::TEXT
    } else if text.contains('/') && !text.contains("://") && FILE_ENDINGS.iter().any(|ending| ends_with(text, ending)) {
        AssetKind::FILE
    } else {
        return None;
    };
    Some(LinkRule { kind, is_required: false, is_in_keys: false })
}

/// Whether a string has the form of a key that the server's texts can define. The client has those under `client.`.
fn is_key_like(text: &str) -> bool {
    text.trim_matches('.').contains('.') && !text.contains(char::is_whitespace) && !text.starts_with("client.")
}

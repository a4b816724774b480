//! A pack's `manifest.json`.

use semver::Version;

use crate::form::{Form, Keys, any_list, boolean, custom, entries, open_object, string};
use crate::{Diagnostic, Field, Span, VersionRange};

/// What a pack says about itself. Keys that are not listed here are ignored.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Manifest {
    /// The first half of the id. It may be empty.
    pub group: String,
    /// The second half of the id.
    pub name: String,
    /// The pack's version, if it states a valid one.
    pub version: Option<Version>,
    /// A sentence about the pack.
    pub description: Option<String>,
    /// The pack's home page.
    pub website: Option<String>,
    /// The class of a Java plugin, which Hylith does not run.
    pub main: Option<String>,
    /// Who made the pack.
    pub authors: Vec<Author>,
    /// The game versions that the pack was made for, if it states a valid range.
    pub server_version: Option<VersionRange>,
    /// Packs that must be present and load first.
    pub dependencies: Vec<Dependency>,
    /// Packs that load first if they are present.
    pub optional_dependencies: Vec<Dependency>,
    /// Packs that load later if they are present.
    pub load_before: Vec<Dependency>,
    /// Whether the pack is off until the server's config enables it.
    pub disabled_by_default: bool,
    /// Whether a jar holds assets. Folders and zips always do.
    pub includes_asset_pack: bool,
    /// The ids of further plugins in the same file, on which other packs may depend.
    pub sub_plugins: Vec<String>,
    /// Whether it only takes the place of a missing or broken manifest, under [`examine`](crate::PackOptions::examine).
    pub is_stand_in: bool,
    pub(crate) server_version_span: Option<Span>,
}

/// One of a pack's makers.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Author {
    /// The author's name.
    pub name: Option<String>,
    /// The author's mail address.
    pub email: Option<String>,
    /// The author's home page.
    pub url: Option<String>,
}

/// Another pack that a manifest names.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Dependency {
    /// The other pack's `Group:Name`.
    pub id: String,
    /// The versions of it that will do.
    pub range: VersionRange,
    /// Where the manifest names it.
    pub span: Span,
}

impl Manifest {
    /// The pack's id, `Group:Name`.
    pub fn id(&self) -> String {
        format!("{}:{}", self.group, self.name)
    }

    /// Whether it is the manifest of the base game.
    pub fn is_base_game(&self) -> bool {
        self.group == "Hytale" && self.name == "Hytale"
    }

    /// The manifest of a base game that brings none.
    pub(crate) fn base_game() -> Self {
        Self { group: "Hytale".into(), name: "Hytale".into(), ..Self::default() }
    }

    pub(crate) fn stand_in(path: &str) -> Self {
        Self { name: path.to_owned(), includes_asset_pack: true, is_stand_in: true, ..Self::default() }
    }

    /// Reads a `manifest.json`.
    pub fn decode(file: Field<'_>) -> Option<Self> {
        Self::decode_keys(&mut Keys::open(file))
    }

    /// As [`decode`](Self::decode), in the shape that a [`Form`] is made from.
    pub fn decode_keys(keys: &mut Keys<'_>) -> Option<Self> {
        let group = keys.or_default("Group", string(), "the first half of the pack's id");
        let name = keys.required("Name", string(), "the second half of the pack's id");
        let text = || string().forgiving();
        let author = open_object(|keys| {
            Some(Author {
                name: keys.optional("Name", text(), "the author's name"),
                email: keys.optional("Email", text(), "the author's mail address"),
                url: keys.optional("Url", text(), "the author's home page"),
            })
        });
        let sub_plugin = open_object(|keys| {
            let group = keys.or("Group", string(), group.clone(), "the first half of the plugin's id");
            Some(format!("{group}:{}", keys.optional("Name", string(), "the second half of the plugin's id")?))
        });

        Some(Self {
            version: keys.optional("Version", string().then(version).forgiving(), "the pack's version"),
            description: keys.optional("Description", text(), "a sentence about the pack"),
            website: keys.optional("Website", text(), "the pack's home page"),
            main: keys.optional("Main", text(), "the class of a Java plugin").filter(|main| !main.is_empty()),
            authors: keys.or_default("Authors", optional_list(author), "who made the pack"),
            server_version: keys.optional(
                "ServerVersion",
                string().then(server_range).forgiving(),
                "the game versions that it was made for",
            ),
            server_version_span: Some(keys.at("ServerVersion").span()),
            dependencies: keys.or_default("Dependencies", dependencies(), "the packs that must load first"),
            optional_dependencies: keys.or_default(
                "OptionalDependencies",
                dependencies(),
                "the packs that load first if they are present",
            ),
            load_before: keys.or_default("LoadBefore", dependencies(), "the packs that load later"),
            disabled_by_default: keys.or("DisabledByDefault", boolean(), false, "whether it is off until enabled"),
            includes_asset_pack: keys.or("IncludesAssetPack", boolean(), false, "whether a jar holds assets"),
            sub_plugins: keys.or_default("SubPlugins", optional_list(sub_plugin), "further plugins in the same file"),
            is_stand_in: false,
            group: group.clone(),
            name: name?,
        })
    }
}

/// A list whose mistakes do not keep the pack from loading.
fn optional_list<F: Form>(item: F) -> impl Form<Value = Vec<F::Value>> {
    let list = any_list(item).forgiving();
    let read = move |field: Field<'_>| {
        if field.value()?.as_array().is_none() {
            let finding = Diagnostic::tolerated("wrong-type", "this must be an array of objects");
            field.report(finding.with_help("write `[]`, or put each entry inside square brackets"));
            return None;
        }
        list.read(field)
    };
    custom(read, || serde_json::json!({"type": "array", "items": {"type": "object"}}))
}

fn version(field: Field<'_>, text: String) -> Option<Version> {
    if report_placeholder(field, &text) {
        return None;
    }
    let version = crate::version::parse_partial(&text).map(|(version, _)| version);
    if version.is_none() {
        let finding = Diagnostic::tolerated("bad-version", format!("`{text}` is not a version"));
        field.report(finding.with_help("write three numbers, such as `1.0.0`"));
    }
    version
}

fn server_range(field: Field<'_>, text: String) -> Option<VersionRange> {
    // Early packs name one build, as in `2026.03.26-89796e57b`.
    let date: Vec<usize> = text.split('-').next()?.split('.').map(str::len).collect();
    if date == [4, 2, 2] {
        let finding = Diagnostic::warning("server-version", format!("the pack was made for the early build {text}"));
        field.report(finding.with_help("if it works, write a range such as `0.7.x`"));
        return None;
    }
    range(field, text)
}

fn range(field: Field<'_>, text: String) -> Option<VersionRange> {
    if report_placeholder(field, &text) {
        return None;
    }
    let report = |error: crate::RangeError| {
        let text = error.to_string();
        let (message, help) = text.rsplit_once(": ").unwrap_or((&text, "write `*` for any version"));
        let mut finding = Diagnostic::tolerated("bad-range", message).with_help(help);
        finding.consequence = Some("any version is accepted".to_owned());
        field.report(finding);
    };
    text.parse().map_err(report).ok()
}

/// A map from pack ids to version ranges. A range that cannot be read accepts any version.
fn dependencies() -> impl Form<Value = Vec<Dependency>> {
    let versions = custom(
        |field| Some((string().then(range).read(field).unwrap_or_default(), field.span())),
        || string().schema(),
    );
    entries(versions)
        .then(|_, links| Some(links.into_iter().map(|(id, (range, span))| Dependency { id, range, span }).collect()))
}

/// Warns if the text is a placeholder such as `${version}`, which a mod's build should have replaced. Returns whether
/// it is one.
fn report_placeholder(field: Field<'_>, text: &str) -> bool {
    let found = text.starts_with(['$', '@']) || text.contains("${");
    if found {
        let finding = Diagnostic::warning("build-placeholder", format!("`{text}` was not filled in by a build"));
        field.report(finding.with_help("this is normal in a source tree; use the built pack on a server"));
    }
    found
}

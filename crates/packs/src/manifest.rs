//! A pack's `manifest.json`.

use semver::Version;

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

    /// The manifest of a base game that brings none.
    pub(crate) fn base_game() -> Self {
        Self { group: "Hytale".into(), name: "Hytale".into(), ..Self::default() }
    }

    pub(crate) fn stand_in(path: &str) -> Self {
        Self { name: path.to_owned(), includes_asset_pack: true, is_stand_in: true, ..Self::default() }
    }

    pub(crate) fn decode(file: Field<'_>) -> Option<Self> {
        let text = |field: Field<'_>| field.forgiving().str().map(str::to_owned);
        let group = file.get("Group").str().unwrap_or_default();
        let name = file.get("Name").required().str();
        let server_version = file.get("ServerVersion");
        Some(Self {
            version: version(file.get("Version").forgiving()),
            description: text(file.get("Description")),
            website: text(file.get("Website")),
            main: text(file.get("Main")).filter(|main| !main.is_empty()),
            authors: list(file.get("Authors"))
                .map(|author| Author {
                    name: text(author.get("Name")),
                    email: text(author.get("Email")),
                    url: text(author.get("Url")),
                })
                .collect(),
            server_version: server_range(server_version.forgiving()),
            server_version_span: Some(server_version.span()),
            dependencies: dependencies(file.get("Dependencies")),
            optional_dependencies: dependencies(file.get("OptionalDependencies")),
            load_before: dependencies(file.get("LoadBefore")),
            disabled_by_default: file.get("DisabledByDefault").bool().unwrap_or(false),
            includes_asset_pack: file.get("IncludesAssetPack").bool().unwrap_or(false),
            sub_plugins: list(file.get("SubPlugins"))
                .filter_map(|sub| {
                    Some(format!("{}:{}", sub.get("Group").str().unwrap_or(group), sub.get("Name").str()?))
                })
                .collect(),
            is_stand_in: false,
            group: group.to_owned(),
            name: name?.to_owned(),
        })
    }
}

/// The elements of an array that the pack can load without.
fn list(field: Field<'_>) -> impl Iterator<Item = Field<'_>> {
    let array = field.present().filter(|field| {
        let is_array = field.value().is_some_and(|value| value.as_array().is_some());
        if !is_array {
            let finding = Diagnostic::tolerated("wrong-type", "this must be an array of objects");
            field.report(finding.with_help("write `[]`, or put each entry inside square brackets"));
        }
        is_array
    });
    array.into_iter().flat_map(|field| field.forgiving().items())
}

fn version(field: Field<'_>) -> Option<Version> {
    let text = field.str().filter(|text| !is_placeholder(field, text))?;
    let version = crate::version::partial(text).map(|(version, _)| version);
    if version.is_none() {
        let finding = Diagnostic::tolerated("bad-version", format!("`{text}` is not a version"));
        field.report(finding.with_help("write three numbers, such as `1.0.0`"));
    }
    version
}

fn server_range(field: Field<'_>) -> Option<VersionRange> {
    let text = field.str()?;
    // Early packs name one build, as in `2026.03.26-89796e57b`.
    let date: Vec<usize> = text.split('-').next()?.split('.').map(str::len).collect();
    if date == [4, 2, 2] {
        let finding = Diagnostic::warning("server-version", format!("the pack was made for the early build {text}"));
        field.report(finding.with_help("if it works, write a range such as `0.7.x`"));
        return None;
    }
    range(field)
}

fn range(field: Field<'_>) -> Option<VersionRange> {
    let text = field.str().filter(|text| !is_placeholder(field, text))?;
    let report = |error: crate::RangeError| {
        let text = error.to_string();
        let (message, help) = text.rsplit_once(": ").unwrap_or((&text, "write `*` for any version"));
        let mut finding = Diagnostic::tolerated("bad-range", message).with_help(help);
        finding.consequence = Some("any version is accepted".to_owned());
        field.report(finding);
    };
    text.parse().map_err(report).ok()
}

fn dependencies(field: Field<'_>) -> Vec<Dependency> {
    field
        .entries()
        .map(|(id, field)| Dependency {
            id: id.to_owned(),
            range: range(field).unwrap_or_default(),
            span: field.span(),
        })
        .collect()
}

/// Warns of text that a mod's build would have replaced.
fn is_placeholder(field: Field<'_>, text: &str) -> bool {
    let found = text.starts_with(['$', '@']) || text.contains("${");
    if found {
        let finding = Diagnostic::warning("build-placeholder", format!("`{text}` was not filled in by a build"));
        field.report(finding.with_help("this is normal in a source tree; use the built pack on a server"));
    }
    found
}

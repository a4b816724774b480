//! Compiles the trees of the roles that are not the base game's, to report their mistakes.

use std::sync::Arc;

use hylith_content::Content;
use hylith_content::reading::ReferenceStatus;
use hylith_packs::{Diagnostic, Pack};

use super::{RoleType, is_test_role};
use crate::read::context::Context;
use crate::read::tables::PackReader;
use crate::read::tree::{Compiled, Library, Scrutiny, check_attack_roots, compile_alone};
use crate::tree::{AssetUse, Tree};
use crate::{Role, limits};

/// How many missing assets one finding names.
const MAX_NAMED: usize = 5;

pub(crate) fn compile_trees(reader: &mut PackReader<'_>, context: &Context, content: &Content) {
    let (base_game, mut visits_so_far) = (reader.packs.base_game().map(Pack::id), 0);
    for role in context.roles.iter() {
        let Ok(own_file) = role.source.library.files.get(&role.name) else { continue };
        let pack = own_file.file.pack();
        // A checker also loads files that it does not report on.
        let is_unreported = reader.packs.options().check && !own_file.json.is_checked();
        if Some(pack.id()) == base_game || is_test_role(&own_file.json) || is_unreported {
            continue;
        }
        if visits_so_far > limits::LOADED_TREE_PARTS {
            return reader.diagnostics.push(too_many_parts().in_file(&role.origin.file));
        }
        let scrutiny = if context.is_checking {
            Scrutiny::Checking { may_have_plugin: may_have_plugin(pack) }
        } else {
            Scrutiny::Loading
        };
        let Compiled { tree, findings, visits, attack_roots } = role.source.compile(role, scrutiny);
        visits_so_far += visits;
        reader.diagnostics.extend(findings.into_iter().chain(check_attack_roots(content, &attack_roots)));
        if context.is_checking {
            record_uses(&tree.uses, context, content);
        } else {
            reader.diagnostics.extend(missing_assets(role, &tree, content));
            _ = role.tree.set(Arc::new(tree));
        }
    }
}

/// For a checker, reads each of the mods' templates and components by itself.
pub(crate) fn examine_unspawnable(
    reader: &mut PackReader<'_>,
    context: &Context,
    content: &Content,
    library: &Arc<Library>,
) {
    let (base_game, mut visits_so_far) = (reader.packs.base_game().map(Pack::id), 0);
    for file in library.files.iter() {
        let (pack, is_role) = (file.file.pack(), context.roles.get(file.id()).is_ok());
        if is_role
            || file.value.role_type == RoleType::Variant
            || Some(pack.id()) == base_game
            || !file.json.is_checked()
        {
            continue;
        }
        let scrutiny = Scrutiny::Checking { may_have_plugin: may_have_plugin(pack) };
        let (findings, uses, visits) = compile_alone(library, file, scrutiny);
        reader.diagnostics.extend(findings);
        record_uses(&uses, context, content);
        visits_so_far += visits;
        if visits_so_far > limits::LOADED_TREE_PARTS {
            return reader.diagnostics.push(too_many_parts().in_file(file.file.location()));
        }
    }
}

fn too_many_parts() -> Diagnostic {
    let limit = limits::LOADED_TREE_PARTS;
    Diagnostic::warning(
        "limit",
        format!("the roles have more than {limit} parts; this one and the later ones were not checked"),
    )
}

fn record_uses(uses: &[AssetUse], context: &Context, content: &Content) {
    for used in uses {
        let status = if used.is_found(content) { ReferenceStatus::Found } else { ReferenceStatus::MissingRequired };
        context.record_reference(used.kind, Some(&used.name), status);
    }
}

/// Whether Java code, of the pack or of one that it depends on, may add types of its own.
fn may_have_plugin(pack: &Pack) -> bool {
    let manifest = pack.manifest();
    let mut dependencies = manifest.dependencies.iter().chain(&manifest.optional_dependencies);
    manifest.main.is_some() || dependencies.any(|dependency| !dependency.id.starts_with("Hytale:"))
}

fn missing_assets(role: &Role, tree: &Tree, content: &Content) -> Option<Diagnostic> {
    let mut names: Vec<_> =
        tree.missing_assets(content).map(|used| format!("the {} `{}`", used.kind.name, used.id())).collect();
    names.sort_unstable();
    names.dedup();
    let more = match names.len().saturating_sub(MAX_NAMED) {
        _ if names.is_empty() => return None,
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    names.truncate(MAX_NAMED);
    let finding = Diagnostic::warning("missing-reference", format!("the role runs without {}{more}", names.join(", ")));
    Some(finding.in_file(&role.origin.file).with_help(content.packs().missing_asset_help()))
}

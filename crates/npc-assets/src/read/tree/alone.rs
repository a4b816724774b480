//! Reads a template or a component by itself, so that it is checked before any role uses it.

use std::sync::Arc;

use hylith_packs::{Asset, Diagnostic, Diagnostics, Span, Value};

use super::component::ComponentClass;
use super::part::{Compiler, Part, Surroundings};
use super::{Library, Scrutiny, TreeSource, action, keys, motion};
use crate::read::role::{Header, RoleType, Scope};
use crate::tree::AssetUse;

/// The findings that hold whichever role uses the file. Others depend on its states, its sensors or its parameters.
const CODES: [&str; 7] =
    ["missing-key", "plugin-type", "unknown-key", "unknown-type", "unknown-value", "unsupported-type", "wrong-type"];

/// The mistakes in the form of a file's own parts, and the assets that they name. The defaults of its parameters may be
/// dummy values, so nothing is said about those.
pub(crate) fn compile_alone(
    library: &Arc<Library>,
    file: &Arc<Asset<Header>>,
    scrutiny: Scrutiny,
) -> (Vec<Diagnostic>, Vec<AssetUse>, usize) {
    let scope = Scope::new(file.id(), &file.value);
    let (mut compiler, mut findings) = (Compiler::new(scrutiny), Diagnostics::new());
    file.json.read(&mut findings, |field| {
        let mut root = Part::new(&mut compiler, field, Surroundings::without_role(library, &scope));
        if file.value.role_type == RoleType::Component {
            read_content(&mut root, file.json.get("Class").and_then(Value::as_str).unwrap_or_default());
        } else {
            let (library, file) = (library.clone(), file.clone());
            TreeSource { library, file, modified: Vec::new(), variables: None, combat_config: None }.read(&mut root);
        }
        Some(())
    });
    let name = file.json.span().source().name();
    let parameters = file.json.get("Parameters").map(|value| value.span().range()).unwrap_or_default();
    let is_own = |file: &str, start: usize| file == name && !parameters.contains(&start);
    let is_kept = |finding: &Diagnostic| {
        let place = finding.file.as_deref().zip(finding.range.as_ref());
        CODES.contains(&finding.code) && place.is_some_and(|(file, range)| is_own(file, range.start))
    };
    let is_own_span = |span: &Span| is_own(span.source().name(), span.range().start);
    compiler.tree.uses.retain(|used| is_own_span(used.name.span()));
    (findings.into_iter().filter(is_kept).collect(), compiler.tree.uses, compiler.visits)
}

fn read_content(component: &mut Part<'_>, class: &str) {
    let content = component.field.get("Content");
    match class {
        "Instruction" => _ = component.instruction("Content"),
        "Sensor" => _ = component.sensor("Content"),
        "Action" => _ = component.typed(content, &action::READER),
        "BodyMotion" => _ = component.typed(content, &motion::BODY_READER),
        "HeadMotion" => _ = component.typed(content, &motion::HEAD_READER),
        "ActionList" => {
            component.resolve(content, ComponentClass(Some("ActionList")), &mut |list| {
                for field in keys::items(list.field) {
                    list.typed(field, &action::READER);
                }
            });
        }
        _ => {}
    }
}

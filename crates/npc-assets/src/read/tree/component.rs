//! Follows a `Reference` to the component that stands in a part's place.

use std::cell::Cell;

use hylith_content::reading::AssetKind;
use hylith_packs::{Asset, Diagnostic, Field, Unusable, Value};

use super::keys::text_of;
use super::part::{Part, Surroundings};
use super::states::StateName;
use crate::read::role::{Header, RoleType, Scope};
use crate::tree::{Class, LocalStates};

/// The `Class` that a component must have. It is `None` for a part that cannot be a component.
#[derive(Clone, Copy)]
pub(super) struct ComponentClass(pub(super) Option<&'static str>);

/// One use of a component.
pub(super) struct ComponentCopy<'a> {
    file: &'a Asset<Header>,
    /// The copy in which the reference is written.
    outer: Option<&'a Self>,
    pub(super) imports: Vec<Import>,
    /// Its position in the tree's `local_states`, if it has a `DefaultState`.
    pub(super) local_states: Option<usize>,
}

/// One of a component's `_ImportStates`.
pub(super) struct Import {
    pub(super) alias: String,
    /// What the referrer has exported for it, unless that is missing or wrong.
    pub(super) state: Option<StateName>,
    pub(super) is_used: Cell<bool>,
}

/// Decodes the object that a reference has led to.
type Visit<'v> = &'v mut dyn FnMut(&mut Part<'_>);

impl From<Class> for ComponentClass {
    fn from(class: Class) -> Self {
        Self(match class {
            Class::Instruction => Some("Instruction"),
            Class::Sensor => Some("Sensor"),
            Class::Filter => None,
            Class::Action => Some("Action"),
            Class::BodyMotion => Some("BodyMotion"),
            Class::HeadMotion => Some("HeadMotion"),
        })
    }
}

impl<'a> Part<'a> {
    /// Calls `visit` with the part at `field`, or with the content of the component that it refers to. A reference that
    /// is null leaves it uncalled. The result is false if there is a mistake.
    pub(super) fn resolve(&mut self, field: Field<'_>, class: ComponentClass, visit: Visit<'_>) -> bool {
        let Some(value) = field.value() else { return true };
        if !self.is_within_limits(field) {
            return false;
        }
        let is_list = class.0 == Some("ActionList") && value.as_array().is_some();
        if let Some(id) = value.as_str() {
            let finding =
                Diagnostic::error("wrong-type", format!("`{}` must hold objects, but has a string", field.key()));
            field.report(finding.with_help(format!(r#"write {{"Reference": "{id}"}} to use a component"#)));
            return false;
        }
        if !is_list && field.entries().len() == 0 && value.as_object().is_none() {
            return false;
        }
        let mut part = self.inner(field);
        if !part.has("Reference") {
            visit(&mut part);
            return true;
        }
        if part.flag("Local", false) { part.follow_local(visit) } else { part.follow(class, visit) }
    }

    fn follow(&mut self, class: ComponentClass, visit: Visit<'_>) -> bool {
        let is_computed = self.field.get("Reference").value().is_some_and(|id| id.get("Compute").is_some());
        let (is_nullable, interfaces) = (self.flag("Nullable", false), self.texts("Interfaces"));
        let name = match self.value("Reference") {
            Some(name) if text_of(&name) != "$Null" => name,
            _ if is_nullable => return true,
            _ => {
                self.fail("Reference", "missing-reference", "the reference is empty", r#"add "Nullable": true"#);
                return false;
            }
        };
        let Some(file) = self.component_file(&name, class) else { return false };
        let interface = file.json.get("Interface").and_then(Value::as_str);
        if is_computed && !interfaces.iter().any(|allowed| Some(allowed.as_str()) == interface) {
            let message = format!("`Interfaces` must list the `Interface` of `{}`", file.id());
            self.refuse("Interfaces", "wrong-interface", &message, "a computed `Reference` needs both");
        }
        self.warn_of_ignored_keys();

        let (modify, outer) = (self.field.get("Modify"), self.around.scope);
        let mut modified = outer.modify(modify, file.id(), Some(&file.value));
        if let Some(interface) = interface {
            for (name, value) in
                outer.modify(modify.get("_InterfaceParameters").get(interface), file.id(), Some(&file.value))
            {
                match modified.binary_search_by_key(&name, |&(name, _)| name) {
                    Ok(position) => modified[position].1 = value,
                    Err(position) => modified.insert(position, (name, value)),
                }
            }
        }
        let scope = Scope { role: outer.role, file: &file.value, modified };
        let (imports, local_states) = (self.imports(file, modify), self.local_states(file));
        let copy = ComponentCopy { file, outer: self.around.component, imports, local_states };
        let around = Surroundings { scope: &scope, component: Some(&copy), ..self.around };
        let mut root = Part::new(self.compiler, self.field.with_value(&file.json), around);
        root.require("Content");
        let content = root.field.get("Content");
        let is_sound = !root.has_failed && root.resolve(content, class, visit);
        for import in copy.imports.iter().filter(|import| !import.is_used.get()) {
            let message = format!("`{}` imports the state `{}`, and never uses it", file.id(), import.alias);
            root.refuse("Parameters", "unused-import", &message, "set it with `ParentState`, or remove it");
        }
        is_sound
    }

    /// The component of an id, if it can stand here.
    fn component_file(&mut self, name: &Value, class: ComponentClass) -> Option<&'a Asset<Header>> {
        let (files, id) = (&self.around.library.files, text_of(name));
        let Some(file) = self.look_up(AssetKind::ROLE, files, name) else {
            if let Err(Unusable::Broken(reason)) = files.get(id) {
                let message = format!("the component `{id}` is broken: {reason}");
                self.fail("Reference", "broken-reference", &message, "fix that mistake");
            }
            return None;
        };
        let written = file.json.get("Class").and_then(Value::as_str);
        let mut enclosing = std::iter::successors(self.around.component, |copy| copy.outer);
        if file.value.role_type != RoleType::Component {
            let help = r#"name a file with "Type": "Component""#;
            self.fail("Reference", "unusable-role", &format!("`{id}` is a role, and no component"), help);
        } else if written != class.0 {
            let wanted = class.0.unwrap_or("filter");
            let message =
                format!("`{id}` has the class `{}`, but stands for a `{wanted}`", written.unwrap_or_default());
            self.fail("Reference", "wrong-class", &message, "use it where its class belongs");
        } else if enclosing.any(|copy| std::ptr::eq(copy.file, &**file)) {
            let help = "a component is copied into its place, so it cannot hold itself";
            self.fail("Reference", "reference-cycle", &format!("the component `{id}` refers to itself"), help);
        } else {
            return Some(file);
        }
        None
    }

    fn warn_of_ignored_keys(&self) {
        for key in ["Sensor", "Weight", "Actions", "Instructions"] {
            if self.has(key) {
                let message = format!("`{key}` beside `Reference` is ignored");
                self.warn(key, "ignored-key", &message, "wrap the reference in an instruction that has the key");
            }
        }
    }

    /// Pairs the component's aliases with the referrer's states, by position.
    fn imports(&mut self, file: &Asset<Header>, modify: Field<'_>) -> Vec<Import> {
        let aliases = file.json.get("Parameters").and_then(|all| all.get("_ImportStates")?.as_array());
        let (aliases, exports) = (aliases.unwrap_or_default(), self.inner(modify).values("_ExportStates"));
        if aliases.len() != exports.len() {
            let message = format!("`{}` imports {} states, but is given {}", file.id(), aliases.len(), exports.len());
            let names = Vec::from_iter(aliases.iter().map(text_of)).join(", ");
            let help = format!("in `Modify._ExportStates`, list one state for each of [{names}]");
            self.refuse("Reference", "export-count", &message, &help);
        }
        let mut imports = Vec::new();
        for (position, alias) in aliases.iter().enumerate() {
            let state = exports.get(position).and_then(|export| self.exported_state(export));
            imports.push(Import { alias: text_of(alias).to_owned(), state, is_used: Cell::new(false) });
        }
        imports
    }

    fn local_states(&mut self, file: &Asset<Header>) -> Option<usize> {
        let default = file.json.get("DefaultState")?.as_str()?;
        let default = self.intern(|tree| &mut tree.sub_states, default.trim_start_matches('.'));
        let reset_on_state_change = file.json.get("ResetOnStateChange").and_then(Value::as_bool) == Some(true);
        let all = &mut self.compiler.tree.local_states;
        all.push(LocalStates { default, reset_on_state_change });
        Some(all.len() - 1)
    }

    /// Uses an instruction that the same file defines. It sees its own parameters, and also those of the file.
    fn follow_local(&mut self, visit: Visit<'_>) -> bool {
        let name = self.required_text("Reference");
        let Some((_, definition)) = self.compiler.definitions.iter().find(|(own, _)| *own == name).cloned() else {
            let help = r#"define it with an instruction that has "Type": "Reference" and this `Name`"#;
            self.fail("Reference", "missing-reference", &format!("the file defines no instruction `{name}`"), help);
            return false;
        };
        let (field, outer) = (self.field.with_value(&definition), self.around.scope);
        let header = outer.header_within(field.get("Parameters"));
        let modified = outer.modify(self.field.get("Modify"), &name, Some(&header));
        let scope = Scope { role: outer.role, file: &header, modified };
        let mut part = Part::new(self.compiler, field, Surroundings { scope: &scope, ..self.around });
        part.ignore(&["Parameters"]);
        visit(&mut part);
        true
    }
}

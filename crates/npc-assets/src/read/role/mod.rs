//! Reads roles, and follows each variant to the file that has its keys.

mod behaviour;
mod body;
mod file;
mod motion;
mod scope;
mod trees;

use hylith_packs::form::{Form, object};
use std::sync::Arc;

use body::RoleContext;
pub(crate) use file::{Header, RoleType};
use hylith_packs::{Asset, Diagnostic, Diagnostics, Field, Severity, Value};
use rustc_hash::FxHashSet;
pub(crate) use scope::Scope;
use serde_json::json;
pub(super) use trees::{compile_trees, examine_unspawnable};

use super::context::{Context, OriginNotes};
use super::tables::{self, PackReader};
use super::tree::{self, Library, TreeSource};
use hylith_content::reading::AssetKind;
use hylith_content::reading::{self, ReferenceStatus};

use crate::{Role, Table, Unusable};

/// A role, or the reason why it cannot be spawned.
type Outcome<T> = Result<Arc<T>, Unusable>;

/// Every role file by id, with only its header decoded.
pub(super) type Files = Table<Asset<Header>>;

/// Also gives the ids, in lower case, of the files that are broken.
pub(super) fn load_files(reader: &mut PackReader<'_>) -> (Files, FxHashSet<String>) {
    let asset_type = AssetKind::ROLE.asset_type().without_parents().lenient().skipping('!');
    let assets = reader.packs.load(&asset_type, &mut reader.diagnostics, |_, json| {
        let value = json.value()?;
        let header = if is_test_role(value) {
            value.read(&mut Diagnostics::new(), |json| object(file::header).read(json))?
        } else {
            object(file::header).read(json)?
        };
        Some(Header { inherited_size: file::inherited_size(value), ..header })
    });
    let broken = tables::ids_of(assets.left_out());
    let base_game = reader.packs.base_game().map(|pack| pack.id());
    let unusable: Vec<_> =
        assets.left_out().iter().rev().map(|left| reading::unusable_entry(AssetKind::ROLE, left)).collect();
    let usable = assets.into_assets().filter(|asset| {
        if Some(asset.file.pack().id()) == base_game {
            return true;
        }
        let test = asset.json.get("TestType");
        if let Some(test) = test {
            let finding = Diagnostic::note("skipped-role", "a mod's role with a `TestType` is not loaded");
            reader.diagnostics.push(finding.at(test.span()).with_help("remove the key to use the role"));
        }
        test.is_none()
    });
    (Table::new(usable.map(|asset| (asset.id().to_owned(), Ok(Arc::new(asset)))).chain(unusable)), broken)
}

pub(super) fn resolve_all(
    reader: &mut PackReader<'_>,
    context: &Context,
    library: &Arc<Library>,
    broken: &FxHashSet<String>,
) -> Table<Role> {
    let files = &library.files;
    files.convert(|_, file| {
        let file = file.as_ref().map_err(Clone::clone)?;
        let mut resolver = Resolver { files, library, context, broken, findings: Diagnostics::new() };
        let outcome = resolver.role(file);
        if context.is_checking && matches!(file.value.role_type, RoleType::Abstract | RoleType::Component) {
            resolver.examine_behaviour(file);
        }
        if !is_test_role(&file.json) {
            reader.diagnostics.extend(resolver.findings);
        }
        outcome
    })
}

/// Whether a file is one of the roles with which the game's makers test their server. Some of those are broken on
/// purpose, and a mod's copy of one is never loaded, so no mistake in one is reported.
fn is_test_role(json: &Value) -> bool {
    json.get("TestType").is_some()
}

/// The schema of a role file of any type.
pub(crate) fn schema(context: &Context) -> serde_json::Value {
    let header = Header::without_parameters();
    let role_context =
        RoleContext { scope: &Scope::new("", &header), context, has_role: &|_| false, is_template: true, source: None };
    let mut schema = object(file::header).schema();
    schema["if"] = json!({"properties": {"Type": {"enum": ["Generic", "Abstract"]}}});
    schema["then"] = object(|keys| body::body(keys, &role_context)).schema();
    let (behaviour_keys, definitions) = tree::describe();
    for (key, key_schema) in behaviour_keys {
        schema["then"]["properties"][key] = key_schema;
    }
    schema["else"] = json!({"properties": {
        "Class": {"type": "string", "description": "what a component is, such as `Instruction` or `Sensor`"},
        "Content": {"description": "what takes the place of a reference to the component"},
        "Interface": {"type": "string", "description": "the name by which a computed reference accepts the component"},
        "DefaultState": {"type": "string", "description": "the first of the component's own states"},
        "ResetOnStateChange": {"type": "boolean", "description": "whether it returns to that with each main state"},
    }});
    schema["definitions"] = definitions;
    schema
}

/// Resolves one role.
struct Resolver<'a> {
    files: &'a Files,
    library: &'a Arc<Library>,
    context: &'a Context,
    broken: &'a FxHashSet<String>,
    findings: Diagnostics,
}

impl<'a> Resolver<'a> {
    fn role(&mut self, top: &'a Arc<Asset<Header>>) -> Outcome<Role> {
        match top.value.role_type {
            RoleType::Component => return Err(Unusable::Template),
            RoleType::Abstract => return self.template(top),
            RoleType::Generic | RoleType::Variant => {}
        }
        let mut chain = vec![&**top];
        let (mut file, mut scope) = (top, Scope::new(top.id(), &top.value));
        while file.value.role_type == RoleType::Variant {
            (file, scope) = self.referenced(file, &scope, &chain)?;
            chain.push(&**file);
        }
        let replaced = |key| chain.iter().find_map(|variant| variant.json.get("Modify")?.get(key)).cloned();
        let source = TreeSource {
            library: self.library.clone(),
            file: file.clone(),
            modified: scope.modified.iter().map(|(name, value)| ((*name).to_owned(), value.clone())).collect(),
            variables: replaced("_InteractionVars"),
            combat_config: replaced("_CombatConfig"),
        };
        let mut role = self.body(file, &scope, Some(&source)).ok_or_else(|| self.failure())?;
        role.index = self.files.index().find(top.id()).unwrap_or_default() as u32;
        let inherited = chain[1..].iter().flat_map(|file| &file.findings);
        let differences = inherited.chain(&self.findings).filter_map(tables::difference).collect();
        role.origin = tables::origin(top, OriginNotes { differences, ..OriginNotes::default() }, self.broken);
        Ok(Arc::new(role))
    }

    /// Checks a template. Its defaults may be dummy values that its variants replace, so ranges and limits are not
    /// reported.
    fn template(&mut self, file: &Asset<Header>) -> Outcome<Role> {
        self.body(file, &Scope::new(file.id(), &file.value), None);
        let findings = std::mem::take(&mut self.findings).into_iter();
        self.findings.extend(findings.filter(|finding| !matches!(finding.code, "out-of-range" | "limit")));
        Err(if self.findings.has_errors() { self.failure() } else { Unusable::Template })
    }

    fn body(&mut self, file: &Asset<Header>, scope: &Scope<'_>, source: Option<&TreeSource>) -> Option<Role> {
        let has_role = |id: &str| self.files.index().find(id).is_some();
        let role_context =
            RoleContext { scope, context: self.context, has_role: &has_role, is_template: source.is_none(), source };
        file.json.read(&mut self.findings, |field| object(|keys| body::body(keys, &role_context)).read(field))
    }

    /// The file that a variant refers to, and the values that its parameters get.
    fn referenced(
        &mut self,
        variant: &Asset<Header>,
        scope: &Scope<'a>,
        chain: &[&Asset<Header>],
    ) -> Result<(&'a Arc<Asset<Header>>, Scope<'a>), Unusable> {
        let (files, context) = (self.files, self.context);
        let step = variant.json.read(&mut self.findings, |field| {
            let reference = field.get("Reference");
            let id = reference.str()?;
            let target = files.get(id);
            let header =
                target.as_ref().ok().map(|file| &file.value).filter(|file| file.role_type != RoleType::Component);
            let modified = scope.modify(field.get("Modify"), id, header);
            warn_of_ignored_keys(field);
            if let Some(template) = header {
                warn_of_unused_parameters(field, template);
            }
            let finding = match target {
                Err(Unusable::Missing) => {
                    Diagnostic::error("missing-reference", format!("no pack has the role `{id}`"))
                        .about_absent(AssetKind::ROLE.name, id)
                        .with_help(context.missing_asset_help)
                }
                Err(broken) => return Some(Err(broken)),
                Ok(file) if file.value.role_type == RoleType::Component => {
                    Diagnostic::error("unusable-role", format!("`{id}` is a component, and no role"))
                        .with_help("name a `Generic`, `Abstract` or `Variant` role")
                }
                Ok(file) if chain.iter().any(|&link| std::ptr::eq(link, &**file)) => {
                    Diagnostic::error("reference-cycle", format!("the role `{id}` builds on itself"))
                        .with_help("end the chain at a template; an override of a role cannot refer to that role")
                }
                Ok(_) if chain.len() > hylith_packs::limits::CHAIN_LENGTH => Diagnostic::error(
                    "limit",
                    format!("more than {} variants build on one another", hylith_packs::limits::CHAIN_LENGTH),
                )
                .with_help("refer to the template itself"),
                Ok(file) => match context.inherited.spend(file.value.inherited_size, "roles and flocks") {
                    Ok(()) => {
                        context.record_reference(AssetKind::ROLE, reference.value(), ReferenceStatus::Found);
                        return Some(Ok((file, Scope { role: scope.role, file: &file.value, modified })));
                    }
                    Err(finding) => *finding,
                },
            };
            reference.report(finding);
            None
        });
        step.unwrap_or_else(|| Err(self.failure()))
    }

    fn examine_behaviour(&mut self, file: &Asset<Header>) {
        let scope = Scope::new(file.id(), &file.value);
        file.json.read(&mut self.findings, |field| {
            let members = field.entries().filter(|&(key, _)| key != "Parameters");
            for (_, member) in members {
                behaviour::examine(member, &scope, self.files, self.context);
            }
            Some(())
        });
    }

    /// Why the role is unusable, from the errors so far. A real mistake takes precedence over a missing asset.
    fn failure(&self) -> Unusable {
        let errors = self.findings.iter().filter(|finding| finding.severity == Severity::Error);
        let cause = errors.min_by_key(|finding| finding.absent.is_some());
        cause.map_or(Unusable::Missing, |cause| reading::unusable(AssetKind::ROLE, cause))
    }
}

/// Warns of a role's own keys in a variant, where they do nothing.
fn warn_of_ignored_keys(variant: Field<'_>) {
    /// The keys that authors most often put into a variant by mistake.
    const KEYS: [&str; 6] = [
        "Appearance",
        "MaxHealth",
        "NameTranslationKey",
        "MotionControllerList",
        "Instructions",
        "DefaultPlayerAttitude",
    ];
    for (key, field) in variant.entries().filter(|(key, _)| KEYS.contains(key)) {
        let finding = Diagnostic::warning("unknown-key", format!("a variant does not use the key `{key}`"));
        field.report(finding.with_help("set the template's parameter for it under `Modify`"));
    }
}

/// Warns of a value that a variant puts in its own `Parameters`, where the template does not see it, and not in `Modify`.
fn warn_of_unused_parameters(variant: Field<'_>, template: &Header) {
    if variant.get("Modify").is_present() {
        return;
    }
    for (name, field) in variant.get("Parameters").entries().filter(|(name, _)| template.parameters.contains_key(*name))
    {
        let finding = Diagnostic::warning("unused-parameter", format!("the template does not see this `{name}`"));
        field.report(finding.with_help("set it under `Modify`"));
    }
}

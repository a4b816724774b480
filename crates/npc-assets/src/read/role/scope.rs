//! The values of one file's parameters, as a chain of variants has set them.

use hylith_packs::form::{Form, reject};
use hylith_packs::{Diagnostic, Field, Value};
use serde_json::json;

use super::file::{Header, Parameter, parameters, type_of};
use hylith_packs::expression::{Expression, Parameters};

/// The keys of `Modify` that name no parameter.
const NON_PARAMETER_KEYS: [&str; 4] = ["_ExportStates", "_InterfaceParameters", "_CombatConfig", "_InteractionVars"];

pub(crate) struct Scope<'a> {
    /// The role being resolved, which seeds its random numbers.
    pub(crate) role: &'a str,
    pub(crate) file: &'a Header,
    /// The parameters that the referring variant has overridden, sorted by name.
    pub(crate) modified: Vec<(&'a str, Value)>,
}

impl<'a> Scope<'a> {
    pub(crate) fn new(role: &'a str, file: &'a Header) -> Self {
        Self { role, file, modified: Vec::new() }
    }

    /// A value of the form `inner`, or an expression that gives one.
    pub(crate) fn computed<F: Form>(&self, inner: F) -> impl Form<Value = F::Value> {
        Computed(self, inner)
    }

    /// The value of a field, after evaluating it if it is an expression. Returns `None` if that fails.
    pub(crate) fn evaluate(&self, field: Field<'_>) -> Option<Value> {
        let value = field.value()?;
        if value.get("Compute").is_none() {
            return Some(value.clone());
        }
        let expression = field.get("Compute").required();
        let (text, span) = (expression.str()?, expression.value()?.span());
        // A bare parameter name keeps the span of the parameter's value, so that diagnostics point there.
        if let Some(value) = self.value(text) {
            return Some(value.clone());
        }
        let result = Expression::compile(text, span).and_then(|compiled| compiled.evaluate(self, self.role));
        result.map_err(|finding| field.report(*finding)).ok()
    }

    /// The parameters of an instruction that this file defines: its `own`, and the file's with their present values.
    pub(crate) fn header_within(&self, own: Field<'_>) -> Header {
        let mut header = Header::without_parameters();
        for (name, parameter) in &self.file.parameters {
            let value = self.value(name).unwrap_or(&parameter.value).clone();
            header.parameters.insert(name.clone(), Parameter { value, is_private: true, ..*parameter });
        }
        header.parameters.extend(parameters(own));
        header
    }

    /// The values that a `Modify` gives to the parameters of `target`, whose id is `id`. If the target is missing, the
    /// expressions are still checked.
    pub(crate) fn modify<'t>(&self, modify: Field<'_>, id: &str, target: Option<&'t Header>) -> Vec<(&'t str, Value)> {
        let names = modify.value().and_then(Value::as_object).unwrap_or_default().iter().map(|(name, _)| name);
        let change = |(key, (name, field)): (&Value, (&str, Field<'_>))| {
            if NON_PARAMETER_KEYS.contains(&name) {
                return None;
            }
            let value = self.evaluate(field);
            let parameters = &target?.parameters;
            let Some((name, parameter)) = parameters.get_key_value(name).filter(|(_, found)| !found.is_private) else {
                let public_names =
                    parameters.iter().filter(|(_, found)| !found.is_private).map(|(name, _)| name.as_str());
                let (state, help) = if parameters.contains_key(name) {
                    ("keeps private", format!("remove the line, or `Private` in `{id}`"))
                } else {
                    ("does not declare", format!("`Modify` sets parameters, not keys: declare it in `{id}`"))
                };
                let message = format!("`{}` modifies `{name}`, which `{id}` {state}", file_id(key));
                let finding = Diagnostic::error("unknown-parameter", message).at(key.span());
                field.report(finding.with_help(help).with_suggestion(name, public_names));
                return None;
            };
            if !field.is_present() {
                return reject(field, "wrong-type", "must not be null", "remove the line to keep the default");
            }
            let value = value?;
            let (found, wanted) = (type_of(field.with_value(&value))?, parameter.value_type);
            if !found.fits(wanted) {
                let finding =
                    Diagnostic::error("wrong-type", format!("`{name}` is {wanted} in `{id}`, but {found} here"));
                field.report(
                    finding.with_help(format!("write {wanted}, such as {:.60}", parameter.value.span().text())),
                );
                return None;
            }
            Some((name.as_str(), value))
        };
        let mut values: Vec<_> = names.zip(modify.entries()).filter_map(change).collect();
        values.sort_unstable_by_key(|&(name, _)| name);
        values
    }
}

/// The id of the file in which a value stands.
fn file_id(value: &Value) -> &str {
    let name = value.span().source().name().rsplit('/').next().unwrap_or_default();
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

impl Parameters for Scope<'_> {
    fn value(&self, name: &str) -> Option<&Value> {
        match self.modified.binary_search_by_key(&name, |&(name, _)| name) {
            Ok(position) => Some(&self.modified[position].1),
            Err(_) => Some(&self.file.parameters.get(name)?.value),
        }
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.file.parameters.keys().map(String::as_str)
    }
}

struct Computed<'s, 'a, F>(&'s Scope<'a>, F);

impl<F: Form> Form for Computed<'_, '_, F> {
    type Value = F::Value;

    fn read(&self, field: Field<'_>) -> Option<F::Value> {
        match field.value() {
            Some(value) if value.as_object().is_some() => self.1.read(field.with_value(&self.0.evaluate(field)?)),
            _ => self.1.read(field),
        }
    }

    fn schema(&self) -> serde_json::Value {
        let expression =
            json!({"type": "object", "properties": {"Compute": {"type": "string"}}, "required": ["Compute"]});
        json!({"anyOf": [self.1.schema(), expression]})
    }
}

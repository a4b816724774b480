//! The editor's commands on a JSON file. Whatever a command does not touch keeps its order, layout and comments.

use hylith_protocol::packets::{JsonUpdateCommand, JsonUpdateType};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde_json::{Value, json};

use crate::error::{RequestError, RequestResult, error_text};

/// The most keys and indexes in a command's path.
const MAX_PATH_STEPS: usize = 64;

/// The text after a command, and the command that undoes it.
pub(crate) fn apply(text: &str, command: &JsonUpdateCommand) -> RequestResult<(String, JsonUpdateCommand)> {
    let (root, path) = (parse(text)?, command.path.as_deref().unwrap_or_default());
    if path.len() > MAX_PATH_STEPS {
        return Err(error_text(format!("A command's path may have at most {MAX_PATH_STEPS} steps.")));
    }
    let value = match command.r#type {
        JsonUpdateType::RemoveProperty => None,
        _ => Some(unwrap_value(command.value.as_deref())?),
    };
    let top = root.value().ok_or_else(|| error_text("The file is empty."))?;
    let (r#type, depth, previous) = match (path, &value) {
        ([], Some(value @ Value::Object(_))) => {
            let previous = top.to_serde_value();
            root.set_value(input(value));
            (JsonUpdateType::SetProperty, 0, previous)
        }
        ([], _) => return Err(error_text("A file must hold an object.")),
        _ => change(top, path, command.r#type == JsonUpdateType::InsertProperty, value.as_ref())?,
    };
    let undo = JsonUpdateCommand {
        r#type,
        path: Some(path[..depth].to_vec()),
        value: previous.map(|value| json!({"value": value}).to_string()),
        previous_value: if depth == path.len() { command.value.clone() } else { None },
        first_created_property: None,
        rebuild_caches: command.rebuild_caches,
    };
    Ok((root.to_string(), undo))
}

/// The text with one key of its object set, or removed. A value that is there already is left as it is written.
pub(crate) fn with_key(text: &str, key: &str, value: Option<&Value>) -> RequestResult<String> {
    if self::value(text).as_ref().and_then(|file| file.get(key)) == value {
        return Ok(text.into());
    }
    let r#type = if value.is_some() { JsonUpdateType::SetProperty } else { JsonUpdateType::RemoveProperty };
    let value = value.map(|value| json!({"value": value}).to_string());
    Ok(apply(text, &JsonUpdateCommand { r#type, path: Some(vec![key.into()]), value, ..Default::default() })?.0)
}

/// What a text holds, if it is JSON.
pub(crate) fn value(text: &str) -> Option<Value> {
    parse(text).ok()?.to_serde_value()
}

/// Converts lenient JSON, such as JSON with comments, to strict JSON. Strict JSON and text that is not JSON are
/// returned unchanged.
pub(crate) fn strict(text: String) -> String {
    if serde_json::from_str::<Value>(&text).is_ok() {
        return text;
    }
    value(&text).map_or(text, |value| format!("{value:#}"))
}

fn parse(text: &str) -> RequestResult<CstRootNode> {
    let parsed = CstRootNode::parse(text, &ParseOptions::default());
    parsed.map_err(|error| error_text(format!("The file is not JSON, so it can only be replaced whole: {error}.")))
}

/// The value inside a command's `{"value": ...}`.
fn unwrap_value(wrapped: Option<&str>) -> RequestResult<Value> {
    let value = serde_json::from_str::<Value>(wrapped.unwrap_or_default()).ok();
    let value = value.and_then(|mut wrapper| Some(wrapper.get_mut("value")?.take()));
    value.ok_or_else(|| error_text(r#"A command's value must be JSON of the form {"value": ...}."#))
}

/// How to undo a change: the type, how much of the path it needs, and the value.
type Undo = (JsonUpdateType, usize, Option<Value>);

/// Sets or inserts `value` at a path that is not empty, or removes what is there.
fn change(mut node: CstNode, path: &[String], inserts: bool, value: Option<&Value>) -> RequestResult<Undo> {
    for (at, key) in path.iter().enumerate() {
        let (depth, is_last) = (at + 1, at + 1 == path.len());
        let missing =
            || -> RequestError { error_text(format!("The file has nothing at {:.200}.", path[..depth].join("."))) };
        let new = || value.map(|value| input(&nested(&path[at..], value))).ok_or_else(missing);
        let (property, child) = if let Some(object) = node.as_object() {
            // Of two keys that are alike, the later one counts.
            let property =
                object.properties().into_iter().rfind(|property| property.decoded_name().as_ref() == Some(key));
            let Some(property) = property else {
                object.append(key, new()?);
                return Ok((JsonUpdateType::RemoveProperty, depth, None));
            };
            let child = property.value().ok_or_else(missing)?;
            (Some(property), child)
        } else {
            let array = node.as_array().ok_or_else(missing)?;
            let items = array.elements();
            let index = key.parse::<usize>().ok().filter(|&index| index <= items.len()).ok_or_else(missing)?;
            if index == items.len() || is_last && inserts {
                array.insert(index, new()?);
                return Ok((JsonUpdateType::RemoveProperty, depth, None));
            }
            (None, items[index].clone())
        };
        if !is_last && child.as_null_keyword().is_none() {
            node = child;
            continue;
        }
        let previous = child.to_serde_value();
        if is_last && value.is_none() {
            match property {
                Some(property) => property.remove(),
                None => child.remove(),
            }
            return Ok((JsonUpdateType::InsertProperty, depth, previous));
        }
        replace(child, new()?);
        return Ok((JsonUpdateType::SetProperty, depth, previous));
    }
    Err(error_text("A command's path is empty."))
}

/// Wraps `value` in the objects that `path` names after its first step. The key `0` makes an array instead, except
/// under `WeatherForecasts`, where it is an hour.
fn nested(path: &[String], value: &Value) -> Value {
    path.windows(2).rev().fold(value.clone(), |inner, pair| match (&*pair[0], &*pair[1]) {
        (above, "0") if above != "WeatherForecasts" => json!([inner]),
        (_, key) => json!({ key: inner }),
    })
}

fn replace(node: CstNode, new: CstInputValue) {
    macro_rules! as_any {
        ($($kind:ident)*) => {$(
            if let Some(node) = node.$kind() {
                return drop(node.replace_with(new));
            }
        )*};
    }
    as_any!(as_object as_array as_string_lit as_number_lit as_boolean_lit as_null_keyword as_word_lit);
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, member)| (key.clone(), input(member))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(r#type: JsonUpdateType, path: &[&str], value: &Value) -> JsonUpdateCommand {
        let (path, value) = (path.iter().map(|&key| key.into()).collect(), json!({"value": value}).to_string());
        JsonUpdateCommand { r#type, path: Some(path), value: Some(value), ..Default::default() }
    }

    #[test]
    fn what_is_not_touched_stays_as_it_is_written() {
        let text = "{\r\n\t\"Z\": 1.50, // why\r\n\t\"A\": [1,  2]\r\n}\r\n";
        let set = |path, value| apply(text, &command(JsonUpdateType::SetProperty, path, &value)).unwrap().0;
        assert_eq!(set(&["A", "1"], json!(7)), text.replace("2]", "7]"));
        assert_eq!(set(&["B"], json!(true)), text.replace("2]", "2],\r\n\t\"B\": true"));
        assert_eq!(value(&set(&["B", "0", "C"], json!(1))).unwrap()["B"], json!([{"C": 1}]));
    }

    #[test]
    fn any_command_is_refused_or_undone_by_its_inverse() {
        let mut rng = fastrand::Rng::with_seed(3);
        let keys = ["A", "B", "0", "1", "2", "a\"\\\n\u{1}", "-1"];
        let values = [json!(null), json!(1.5), json!("\"\\\n\u{1}é"), json!([1, [2]]), json!({"A": {}}), json!([])];
        let (mut text, mut applied) = (String::from("{}"), 0);
        for _ in 0..3000 {
            let path: Vec<_> = (0..rng.usize(..4)).map(|_| keys[rng.usize(..keys.len())]).collect();
            let command = command(JsonUpdateType::ALL[rng.usize(..3)], &path, &values[rng.usize(..values.len())]);
            let Ok((next, undo)) = apply(&text, &command) else { continue };
            let strictly =
                |text: &str| serde_json::from_str::<Value>(text).unwrap_or_else(|error| panic!("{error} in {text}"));
            assert_eq!(strictly(&apply(&next, &undo).unwrap().0), strictly(&text), "{command:?}");
            (text, applied) = (next, applied + 1);
        }
        assert!(applied > 500);
    }
}

//! Changes to the JSON of `permissions.json`. Each tells whether it changed anything, and leaves all else as written.

use serde_json::{Value, json};
use uuid::Uuid;

use crate::operator_file::{list, member};
use crate::permissions::{DEFAULT_GROUP, group_name, is_built_in};

/// Whether an edit adds something or removes it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Change {
    Add,
    Remove,
}

pub(crate) fn user_node(root: &mut Value, user: Uuid, change: Change, node: &str) -> bool {
    user_list(root, user, "permissions", change, node, node_name)
}

pub(crate) fn user_group(root: &mut Value, user: Uuid, change: Change, group: &str) -> bool {
    user_list(root, user, "groups", change, group, group_name)
}

pub(crate) fn group_node(root: &mut Value, group: &str, change: Change, node: &str) -> bool {
    let is_same_name = |written: &str| group_name(written) == group_name(group);
    let groups = member(root, "groups");
    let is_stored = groups.as_object().is_some_and(|groups| groups.keys().any(|written| is_same_name(written)));
    // A new group starts from what players without a group have, so that joining it takes nothing away.
    if change == Change::Add && !is_stored && !is_built_in(group) {
        groups[group] = json!({"parent": DEFAULT_GROUP});
    }
    let groups = entries(groups, group, change, is_same_name);
    let lists = groups.map(|group| match group {
        Value::Array(nodes) => nodes,
        group => list(group, "permissions"),
    });
    apply(lists.collect(), change, node, node_name)
}

/// Sets a group's parent, and makes the group if there is none.
pub(crate) fn group_parent(root: &mut Value, group: &str, parent: &str) -> bool {
    let mut is_changed = false;
    for own in entries(member(root, "groups"), group, Change::Add, |written| group_name(written) == group_name(group)) {
        if own.is_array() {
            *own = json!({"permissions": own.take()});
        }
        let written = member(own, "parent");
        if written.as_str().is_none_or(|written| group_name(written) != group_name(parent)) {
            (*written, is_changed) = (parent.into(), true);
        }
    }
    is_changed
}

/// Takes a node from every user's own permissions.
pub(crate) fn remove_from_users(root: &mut Value, node: &str) -> bool {
    let users = entries(member(root, "users"), "", Change::Remove, |_| true);
    apply(users.map(|user| list(user, "permissions")).collect(), Change::Remove, node, node_name)
}

fn user_list(root: &mut Value, user: Uuid, key: &str, change: Change, item: &str, name: fn(&str) -> String) -> bool {
    let users = entries(member(root, "users"), &user.to_string(), change, move |id| id.trim().parse() == Ok(user));
    apply(users.map(|user| list(user, key)).collect(), change, item, name)
}

/// The members of `object` whose key fits. There may be several, since one user or group can be spelled in several
/// ways. When adding, a member called `new` is made if none fits.
fn entries<'a, F: Fn(&str) -> bool>(
    object: &'a mut Value,
    new: &str,
    change: Change,
    fits: F,
) -> impl Iterator<Item = &'a mut Value> + use<'a, F> {
    if change == Change::Add && !object.as_object().is_some_and(|members| members.keys().any(|key| fits(key))) {
        object[new] = json!({});
    }
    object.as_object_mut().into_iter().flatten().filter(move |(key, _)| fits(key)).map(|(_, value)| value)
}

/// Adds an item to the first list or removes it from all, and tells whether that changed anything.
fn apply(mut lists: Vec<&mut Vec<Value>>, change: Change, item: &str, name: fn(&str) -> String) -> bool {
    let is_same_name = |written: &Value| written.as_str().is_some_and(|written| name(written) == name(item));
    let is_present = lists.iter().any(|list| list.iter().any(is_same_name));
    match change {
        Change::Add if is_present => {}
        Change::Add => {
            if let Some(first) = lists.first_mut() {
                first.push(item.into());
            }
        }
        Change::Remove => lists.iter_mut().for_each(|list| list.retain(|written| !is_same_name(written))),
    }
    is_present == (change == Change::Remove)
}

fn node_name(written: &str) -> String {
    written.trim().to_lowercase()
}

//! `permissions.json`: who may do what.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use hylith_packs::{Diagnostic, Field};
use serde_json::json;
use uuid::Uuid;

use crate::BootError;
use crate::access::JOIN_PERMISSION;
use crate::operator_file::{self, Keys, key};

/// How far a chain of parents is followed.
const MAX_PARENTS: usize = 32;
/// The built-in group that has no permissions.
const NO_GROUP: &str = "hytale:None";
/// The group of a player for whom the file lists none.
pub(crate) const DEFAULT_GROUP: &str = "hytale:Adventurer";
/// The group of operators.
pub(crate) const ADMIN_GROUP: &str = "hytale:Admin";
/// The file's name in the server's folder.
pub(crate) const FILE: &str = "permissions.json";
/// Each built-in group, with its commands and its other permissions. It inherits from the one before it.
const BUILT_IN: [(&str, &str, &str); 6] = [
    (NO_GROUP, "", ""),
    (DEFAULT_GROUP, "help who server", ""),
    ("hytale:Builder", "tp spawn warp gamemode", ""),
    (
        "hytale:WorldEditor",
        "setblock give effect spawn.set warp.set warp.remove \
         pos1 pos2 set replace walls move stack copy cut paste rotate flip undo redo prefab",
        "hytale.editor.builderTools hytale.world_map.teleport.*",
    ),
    ("hytale:ServerEditor", "time weather pause kill heal tps reload", "hytale.editor.asset hytale.editor.packs.*"),
    (ADMIN_GROUP, "", "*"),
];

/// Group names and nodes are kept in lower case.
pub(crate) struct Permissions {
    users: HashMap<Uuid, User>,
    groups: HashMap<String, Group>,
    /// The groups as they are spelled.
    names: Vec<String>,
}

#[derive(Default)]
struct User {
    own: Nodes,
    groups: Vec<String>,
    /// The same groups as the file spells them, for messages.
    written_groups: Vec<String>,
}

#[derive(Default)]
struct Group {
    stored: Nodes,
    built_in: Nodes,
    parent: Option<String>,
}

#[derive(Default)]
struct Nodes(BTreeSet<String>);

/// A permission check that several nodes can decide, such as a command's own node and the finer one for a part of it.
/// Nodes are in lower case.
pub(crate) struct Request {
    /// The nodes that grant or deny it, the finest first.
    pub(crate) nodes: Vec<String>,
    /// Coarser nodes whose denial denies it too, but whose grant is not enough.
    pub(crate) also_denied_by: Vec<String>,
}

impl Permissions {
    pub(crate) fn load(path: &Path) -> Result<Self, BootError> {
        operator_file::load(path, &json!({"users": {}, "groups": {}}), Self::decode)
    }

    pub(crate) fn allows(&self, user: Uuid, node: &str) -> bool {
        self.decide(user, node) == Some(true)
    }

    /// Whether a node is granted or denied, if the file says either.
    pub(crate) fn decide(&self, user: Uuid, node: &str) -> Option<bool> {
        self.answer(user, &Request { nodes: vec![node.to_lowercase()], also_denied_by: Vec::new() })
    }

    /// Asks the user's own set, then each group with its parents. The first set that decides wins.
    pub(crate) fn answer(&self, user: Uuid, request: &Request) -> Option<bool> {
        let user = self.users.get(&user);
        if let Some(answer) = user.and_then(|user| user.own.decide(request)) {
            return Some(answer);
        }
        let default = [group_name(DEFAULT_GROUP)];
        let groups = match user {
            Some(user) if !user.groups.is_empty() => &user.groups[..],
            _ => &default,
        };
        let mut reaches_built_in_group = false;
        for name in groups {
            let chain = std::iter::successors(Some(name), |name| self.groups.get(*name)?.parent.as_ref());
            for name in chain.take(MAX_PARENTS) {
                let Some(group) = self.groups.get(name) else { break };
                if let Some(answer) = group.decide(request) {
                    return Some(answer);
                }
                reaches_built_in_group |= name.eq_ignore_ascii_case(NO_GROUP);
            }
        }
        // Groups that build on no built-in one still leave their members `/help` and the like. They do not get what
        // the file adds to the default group, since such a group may be meant to have less.
        let default = self.groups.get(&default[0])?;
        if !reaches_built_in_group && default.built_in.decide(request) == Some(true) {
            return default.decide(request);
        }
        None
    }

    /// Whether the file gives a user anything but the default group.
    pub(crate) fn has_own_grants(&self, user: Uuid) -> bool {
        let Some(user) = self.users.get(&user) else { return false };
        user.groups.iter().any(|group| !group.eq_ignore_ascii_case(DEFAULT_GROUP))
            || user.own.0.iter().any(|node| !node.starts_with('-') && node != JOIN_PERMISSION)
    }

    pub(crate) fn group_names(&self) -> &[String] {
        &self.names
    }

    pub(crate) fn has_group(&self, name: &str) -> bool {
        self.groups.contains_key(&group_name(name))
    }

    /// Whether a group is `ancestor`, or inherits from it.
    pub(crate) fn builds_on(&self, group: &str, ancestor: &str) -> bool {
        let chain = std::iter::successors(Some(group_name(group)), |name| self.groups.get(name)?.parent.clone());
        chain.take(MAX_PARENTS).any(|name| name == group_name(ancestor))
    }

    /// A user's groups, as the file spells them.
    pub(crate) fn groups_of(&self, user: Uuid) -> Vec<String> {
        match self.users.get(&user) {
            Some(user) if !user.written_groups.is_empty() => user.written_groups.clone(),
            _ => vec![DEFAULT_GROUP.into()],
        }
    }

    pub(crate) fn is_in(&self, user: Uuid, group: &str) -> bool {
        self.users.get(&user).is_some_and(|user| user.groups.contains(&group_name(group)))
    }

    /// The users who have exactly this node among their own.
    pub(crate) fn users_with(&self, node: &str) -> Vec<Uuid> {
        let users = self.users.iter().filter(|(_, user)| user.own.0.contains(node));
        users.map(|(uuid, _)| *uuid).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub(crate) fn describe_user(&self, user: Uuid) -> String {
        let nobody = User::default();
        let own = &self.users.get(&user).unwrap_or(&nobody).own;
        format!("in {}; has {}", self.groups_of(user).join(", "), listed(own.0.iter()))
    }

    pub(crate) fn describe_groups(&self) -> Vec<String> {
        let line = |name: &String| {
            let Group { stored, built_in, parent } = self.groups.get(&group_name(name))?;
            let parent = parent.as_ref().map(|parent| format!(" (inherits {parent})")).unwrap_or_default();
            Some(format!("{name}{parent}: {}", listed(stored.0.union(&built_in.0))))
        };
        self.names.iter().filter_map(line).collect()
    }

    pub(crate) fn decode(root: Field<'_>) -> Self {
        Keys { security: &["users", "groups"], others: &[] }.check(root);
        let mut groups: HashMap<String, Group> = HashMap::new();
        for (index, (name, commands, others)) in BUILT_IN.into_iter().enumerate() {
            let group = groups.entry(group_name(name)).or_default();
            group.built_in.0.extend(commands.split_whitespace().map(|name| format!("hytale.command.{name}")));
            group.built_in.add(others.split_whitespace());
            group.parent = index.checked_sub(1).map(|parent| group_name(BUILT_IN[parent].0));
        }
        let mut names = BUILT_IN.map(|(name, ..)| name.to_owned()).to_vec();
        let stored: Vec<_> = key(root, "groups").entries().collect();
        for (name, _) in &stored {
            groups.entry(group_name(name)).or_insert_with(|| {
                names.push((*name).into());
                Group::default()
            });
        }
        let known: HashSet<String> = groups.keys().cloned().collect();
        let reference = |field: Field<'_>| {
            let (written, name) = field.str().map(|written| (written, group_name(written)))?;
            if !known.contains(&name) {
                let finding = Diagnostic::warning(
                    "unknown-group",
                    format!("there is no group `{written}`, so it grants nothing"),
                );
                field.report(
                    finding.with_help("define it under `groups`, or use a built-in one such as `hytale:Admin`"),
                );
            }
            Some(name)
        };
        for (name, field) in stored {
            let group = groups.entry(group_name(name)).or_default();
            if field.value().is_some_and(|value| value.as_array().is_some()) {
                group.stored.add(field.strings());
            } else {
                Keys { security: &["permissions", "parent"], others: &[] }.check(field);
                group.stored.add(key(field, "permissions").strings());
                group.parent = reference(key(field, "parent")).or(group.parent.take());
            }
        }
        let mut users: HashMap<Uuid, User> = HashMap::new();
        for (id, field) in key(root, "users").entries() {
            let Some(uuid) = operator_file::uuid_in(id, field) else { continue };
            let user = users.entry(uuid).or_default();
            Keys { security: &["permissions", "groups"], others: &[] }.check(field);
            user.own.add(key(field, "permissions").strings());
            user.groups.extend(key(field, "groups").items().filter_map(reference));
            user.written_groups.extend(key(field, "groups").strings().map(Into::into));
        }
        Self { users, groups, names }
    }
}

fn listed<'a>(nodes: impl Iterator<Item = &'a String>) -> String {
    let nodes: Vec<_> = nodes.map(String::as_str).collect();
    if nodes.is_empty() { "no permissions of its own".into() } else { nodes.join(", ") }
}

pub(crate) fn is_built_in(group: &str) -> bool {
    BUILT_IN.iter().any(|(name, ..)| group_name(name) == group_name(group))
}

/// The key of a group: its name in lower case, with the game's older names mapped to today's.
pub(crate) fn group_name(written: &str) -> String {
    match written.trim().to_lowercase().as_str() {
        "op" => "hytale:admin",
        "default" | "adventure" | "adventurer" => "hytale:adventurer",
        "creative" => "hytale:worldeditor",
        name => name,
    }
    .into()
}

impl Group {
    fn decide(&self, request: &Request) -> Option<bool> {
        self.stored.decide(request).or_else(|| self.built_in.decide(request))
    }
}

impl Nodes {
    fn add<'a>(&mut self, nodes: impl Iterator<Item = &'a str>) {
        self.0.extend(nodes.map(|node| node.trim().to_lowercase()));
    }

    /// The order of strength is `-*`, exact nodes from the finest on, denying wildcards, and granting wildcards.
    fn decide(&self, request: &Request) -> Option<bool> {
        if self.0.is_empty() {
            return None;
        }
        let is_denied = |node: &str| self.0.contains(&format!("-{node}"));
        if is_denied("*") {
            return Some(false);
        }
        for node in &request.nodes {
            if is_denied(node) {
                return Some(false);
            }
            if self.0.contains(node) {
                return Some(true);
            }
        }
        let wildcards: Vec<_> = request.nodes.iter().flat_map(|node| wildcards_over(node)).collect();
        if request.also_denied_by.iter().chain(&wildcards).any(|node| is_denied(node)) {
            return Some(false);
        }
        if self.0.contains("*") || wildcards.iter().any(|wildcard| self.0.contains(wildcard)) {
            return Some(true);
        }
        None
    }
}

/// The wildcards that cover a node: `a.*` and `a.b.*` for `a.b`.
fn wildcards_over(node: &str) -> impl Iterator<Item = String> {
    let stems = node.match_indices('.').map(|(dot, _)| &node[..dot]).chain([node]);
    stems.map(|stem| format!("{stem}.*"))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    const USER: Uuid = Uuid::from_u128(0xabc);

    fn load(file: &Value) -> Result<Permissions, BootError> {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join("permissions.json"), file.to_string()).unwrap();
        Permissions::load(&dir.path().join("permissions.json"))
    }

    fn commands(user: Value, groups: Value) -> String {
        let permissions = load(&json!({"users": {USER.to_string().to_uppercase(): user}, "groups": groups})).unwrap();
        let allowed = |name: &&str| permissions.allows(USER, &format!("hytale.command.{name}"));
        ["help", "tp", "setblock", "stop"].into_iter().filter(allowed).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn built_in_groups_inherit_and_have_old_names() {
        assert_eq!(commands(json!({}), json!({})), "help");
        assert_eq!(commands(json!({"groups": ["hytale:None"]}), json!({})), "");
        assert_eq!(commands(json!({"groups": ["Creative"]}), json!({})), "help tp setblock");
        assert_eq!(commands(json!({"groups": ["OP"]}), json!({"OP": ["*"], "Default": []})), "help tp setblock stop");
        assert_eq!(commands(json!({}), json!({"Default": ["hytale.command.tp"]})), "help tp");
    }

    #[test]
    fn the_first_set_that_decides_wins() {
        let mods =
            json!({"Mods": {"parent": "hytale:Builder", "permissions": ["hytale.command.*", "-hytale.command.stop"]}});
        assert_eq!(commands(json!({"groups": ["Mods", "hytale:Admin"]}), mods.clone()), "help tp setblock");
        let own = json!({"groups": ["mods"], "permissions": ["hytale.command.stop", "-hytale.command.tp"]});
        assert_eq!(commands(own, mods), "help setblock stop");
    }

    #[test]
    fn within_a_set_exact_nodes_beat_wildcards_and_denials_beat_grants() {
        let own = |nodes: &[&str]| commands(json!({"permissions": nodes}), json!({}));
        assert_eq!(own(&["-*", "hytale.command.tp"]), "");
        assert_eq!(own(&["*", "-hytale.command.*", "hytale.command.tp"]), "tp");
        assert_eq!(own(&["hytale.*", "hytale.command.tp", "-hytale.command.tp"]), "help setblock stop");
        assert_eq!(own(&["hytale.comm.*"]), "help");
    }

    #[test]
    fn a_group_without_a_parent_keeps_the_commands_that_everyone_has() {
        let member = |groups| commands(json!({"groups": ["Vip"]}), groups);
        assert_eq!(member(json!({"Vip": ["hytale.command.tp"]})), "help tp");
        assert_eq!(member(json!({"Vip": [], "Default": ["hytale.command.tp"]})), "help");
        assert_eq!(member(json!({"Vip": [], "Default": ["-hytale.command.help"]})), "");
        assert_eq!(member(json!({"Vip": ["-hytale.command.help"]})), "");
        assert_eq!(member(json!({"Vip": {"parent": "hytale:None"}})), "");
    }

    #[test]
    fn a_near_miss_of_any_key_is_refused() {
        for (file, meant) in [
            (json!({"user": {}}), "users"),
            (json!({"users": {USER.to_string(): {"permission": ["-*"]}}}), "permissions"),
            (json!({"users": {USER.to_string(): {"group": ["hytale:None"]}}}), "groups"),
            (json!({"groups": {"Guests": {"parents": "hytale:None"}}}), "parent"),
        ] {
            let error = load(&file).err().unwrap().to_string();
            assert!(error.ends_with(&format!("did you mean `{meant}`?")), "{error}");
        }
    }

    #[test]
    fn a_circle_of_parents_ends_and_a_name_is_not_a_user() {
        let circle = json!({"A": {"parent": "B"}, "B": {"parent": "A", "permissions": ["hytale.command.tp"]}});
        assert_eq!(commands(json!({"groups": ["A"]}), circle), "help tp");
        let error = load(&json!({"users": {"Ada": {}}})).err().unwrap().to_string();
        assert!(error.contains("permissions.json:1:") && error.contains("`Ada` is not a UUID"), "{error}");
    }
}

//! The rules that a question is about.

use std::sync::Arc;

use hylith_npc_assets::{Beacon, Bestiary, Conditions, Marker, Origin, SpawnEntry, Suppression, WorldSpawn};
use hylith_packs::{Pack, Packs};
use hylith_spawning::RuleKind;

#[derive(Clone)]
pub(crate) enum Rule {
    World(Arc<WorldSpawn>),
    Beacon(Arc<Beacon>),
    Marker(Arc<Marker>),
}

/// A role, a spawn file, or else all that the named packs hold.
pub(crate) struct Subject {
    pub(crate) id: Option<String>,
    /// The roles in whose flocks that role appears.
    leaders: Vec<String>,
    /// Those that can spawn something come first.
    pub(crate) rules: Vec<Rule>,
    pub(crate) suppressions: Vec<Arc<Suppression>>,
}

impl Subject {
    pub(crate) fn new(id: Option<&str>, assets: &Bestiary, packs: &Packs) -> Self {
        let is_a_mods = |origin: &Origin| packs.mods().iter().any(|pack| is_in(pack, &origin.file));
        let is_selected =
            |name: &str, origin: &Origin| id.map_or_else(|| is_a_mods(origin), |id| id.eq_ignore_ascii_case(name));
        let is_named = |other: &str| id.is_some_and(|id| id.eq_ignore_ascii_case(other));
        let leaders = assets.roles.iter().filter(|role| role.flock_roles.iter().any(|member| is_named(member)));
        let suppressions = assets.suppressions.iter().filter(|asset| is_selected(&asset.name, &asset.origin));
        let (leaders, suppressions) =
            (leaders.map(|role| role.name.clone()).collect(), suppressions.cloned().collect());
        let mut subject = Self { id: id.map(Into::into), leaders, rules: Vec::new(), suppressions };
        let is_asked =
            |rule: &Rule| is_selected(rule.name(), rule.origin()) || (id.is_some() && !subject.roles(rule).is_empty());
        let mut rules: Vec<_> = Rule::all(assets).filter(is_asked).collect();
        rules.sort_by_key(|rule| {
            let has_role = subject.roles(rule).iter().any(|role| assets.roles.get(role).is_ok());
            let is_off = matches!(rule, Rule::World(rule) if rule.clash.is_some());
            (!has_role, is_off, rule.is_placed_by_hand(), !is_a_mods(rule.origin()))
        });
        subject.rules = rules;
        subject
    }

    /// The roles of a rule that are asked about.
    pub(crate) fn roles<'a>(&self, rule: &'a Rule) -> Vec<&'a str> {
        let role = self.id.as_ref().filter(|id| !id.eq_ignore_ascii_case(rule.name()));
        let is_asked = |other: &&str| {
            let leads =
                self.leaders.iter().any(|leader| leader.eq_ignore_ascii_case(other)) && rule.has_flock_of(other);
            role.is_none_or(|role| role.eq_ignore_ascii_case(other) || leads)
        };
        rule.roles().into_iter().filter(is_asked).collect()
    }

    /// The rule that the place and the time should suit.
    pub(crate) fn primary_rule(&self, environment: Option<&str>) -> Option<&Rule> {
        self.rules.iter().find(|rule| environment.is_some_and(|id| rule.lists(id))).or(self.rules.first())
    }

    /// The markers and beacons that nothing else would place. They would only confuse the answer about a role that
    /// also spawns by itself.
    pub(crate) fn hand_placed_rules(&self) -> impl Iterator<Item = &Rule> {
        let is_wanted = self.id.is_none() || self.rules.iter().all(Rule::is_placed_by_hand);
        let is_named = |rule: &Rule| self.id.as_ref().is_some_and(|id| id.eq_ignore_ascii_case(rule.name()));
        self.rules.iter().filter(move |rule| (is_wanted || is_named(rule)) && rule.is_placed_by_hand())
    }
}

impl Rule {
    pub(crate) fn all(assets: &Bestiary) -> impl Iterator<Item = Self> {
        let (world, beacons) = (assets.world_spawns.iter().cloned(), assets.beacons.iter().cloned());
        world.map(Self::World).chain(beacons.map(Self::Beacon)).chain(assets.markers.iter().cloned().map(Self::Marker))
    }

    pub(crate) fn kind(&self) -> RuleKind {
        match self {
            Self::World(_) => RuleKind::WorldSpawn,
            Self::Beacon(_) => RuleKind::Beacon,
            Self::Marker(_) => RuleKind::Marker,
        }
    }

    pub(crate) fn name(&self) -> &str {
        match self {
            Self::World(rule) => &rule.name,
            Self::Beacon(rule) => &rule.name,
            Self::Marker(rule) => &rule.name,
        }
    }

    pub(crate) fn origin(&self) -> &Origin {
        match self {
            Self::World(rule) => &rule.origin,
            Self::Beacon(rule) => &rule.origin,
            Self::Marker(rule) => &rule.origin,
        }
    }

    pub(crate) fn conditions(&self) -> Option<&Conditions> {
        match self {
            Self::World(rule) => Some(&rule.conditions),
            Self::Beacon(rule) => Some(&rule.conditions),
            Self::Marker(_) => None,
        }
    }

    /// A marker's entries are of another kind, and have no filters.
    pub(crate) fn entries(&self) -> &[SpawnEntry] {
        match self {
            Self::World(rule) => &rule.entries,
            Self::Beacon(rule) => &rule.entries,
            Self::Marker(_) => &[],
        }
    }

    /// Each of its roles, once.
    pub(crate) fn roles(&self) -> Vec<&str> {
        let mut roles: Vec<_> = match self {
            Self::Marker(rule) => rule.entries.iter().filter_map(|entry| entry.role.as_deref()).collect(),
            _ => self.entries().iter().map(|entry| entry.role.as_str()).collect(),
        };
        let mut seen = std::collections::HashSet::new();
        roles.retain(|role| seen.insert(role.to_lowercase()));
        roles
    }

    fn has_flock_of(&self, role: &str) -> bool {
        match self {
            Self::Marker(rule) => {
                rule.entries.iter().any(|entry| entry.role.as_deref() == Some(role) && entry.flock.is_some())
            }
            _ => self.entries().iter().any(|entry| entry.role == role && entry.flock.is_some()),
        }
    }

    pub(crate) fn environments(&self) -> &[String] {
        self.conditions().map_or(&[], |conditions| &conditions.environments)
    }

    pub(crate) fn lists(&self, environment: &str) -> bool {
        self.environments().iter().any(|id| id.eq_ignore_ascii_case(environment))
    }

    pub(crate) fn is_placed_by_hand(&self) -> bool {
        self.environments().is_empty()
    }

    pub(crate) fn moon_weight(&self, phase: u8) -> f64 {
        match self {
            Self::World(rule) => rule.moon_weight(phase),
            _ => 1.0,
        }
    }
}

/// Whether a file, as diagnostics name it, belongs to a pack.
pub(crate) fn is_in(pack: &Pack, file: &str) -> bool {
    file.strip_prefix(pack.location().trim_end_matches('/')).is_some_and(|rest| rest.starts_with('/'))
}

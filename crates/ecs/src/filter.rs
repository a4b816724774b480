//! Queries that are put together at run time.

use std::any::TypeId;

use bevy_ecs::archetype::Archetype;
use bevy_ecs::prelude::*;

use crate::InStore;

/// A test of which components an entity has. Combine filters with [`Filter::and`], [`Filter::or`] and `!`.
///
/// In a system whose query is known when it is written, `Query` with `With`, `Without` and `Or` does the same faster.
#[derive(Clone, Debug)]
pub struct Filter(Node);

#[derive(Clone, Debug)]
enum Node {
    Any,
    Has(TypeId),
    Not(Box<Filter>),
    And(Box<[Filter; 2]>),
    Or(Box<[Filter; 2]>),
}

impl Filter {
    /// Matches every entity.
    pub fn any() -> Self {
        Self(Node::Any)
    }

    /// Matches the entities that have a `C`.
    pub fn has<C: Component>() -> Self {
        Self(Node::Has(TypeId::of::<C>()))
    }

    /// Matches what both match.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        Self(Node::And(Box::new([self, other])))
    }

    /// Matches what either matches.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self(Node::Or(Box::new([self, other])))
    }

    /// Whether `entity` exists and matches.
    pub fn matches(&self, world: &World, entity: Entity) -> bool {
        world.get_entity(entity).is_ok_and(|entity| self.test(world, entity.archetype(), None))
    }

    /// The matching entities that are [in the store](InStore). Each archetype is tested once.
    pub fn entities<'a>(&'a self, world: &'a World) -> impl Iterator<Item = Entity> {
        let in_store = Self::has::<InStore>();
        let archetypes = world
            .archetypes()
            .iter()
            .filter(move |archetype| [&in_store, self].iter().all(|filter| filter.test(world, archetype, None)));
        archetypes.flat_map(|archetype| archetype.entities().iter().map(|entity| entity.id()))
    }

    /// Tests an archetype. It counts as having the component `assumed`, which has only just been removed.
    pub(crate) fn test(&self, world: &World, archetype: &Archetype, assumed: Option<TypeId>) -> bool {
        let test = |filter: &Self| filter.test(world, archetype, assumed);
        match &self.0 {
            Node::Any => true,
            Node::Has(component) => {
                assumed == Some(*component)
                    || world.components().get_id(*component).is_some_and(|id| archetype.contains(id))
            }
            Node::Not(filter) => !test(filter),
            Node::And(both) => both.iter().all(test),
            Node::Or(either) => either.iter().any(test),
        }
    }
}

impl std::ops::Not for Filter {
    type Output = Self;

    fn not(self) -> Self {
        Self(Node::Not(Box::new(self)))
    }
}

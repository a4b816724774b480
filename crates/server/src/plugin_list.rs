//! The plugins of a server, in the order in which they are built.

use std::any::TypeId;
use std::sync::Arc;

use crate::Plugin;

/// Plugins in the order in which they are built, each after those that it [requires](Plugin::dependencies).
#[derive(Clone, Default)]
pub struct PluginList(Vec<(TypeId, Entry)>);

#[derive(Clone)]
enum Entry {
    /// A plugin with its default settings. It is made anew for each boot.
    Default(fn() -> Arc<dyn Plugin>),
    Given(Arc<dyn Plugin>),
}

impl PluginList {
    /// Adds a plugin at the end. If its type has only been [required](Self::require) so far, it takes that place.
    pub fn add<P: Plugin>(&mut self, plugin: P) {
        plugin.dependencies(self);
        let (kind, given) = (TypeId::of::<P>(), Entry::Given(Arc::new(plugin)));
        match self.0.iter_mut().find(|(other, entry)| *other == kind && matches!(entry, Entry::Default(_))) {
            Some((_, entry)) => *entry = given,
            None => self.0.push((kind, given)),
        }
    }

    /// Adds a plugin with its default settings, unless the list has one of its type.
    pub fn require<P: Plugin + Default>(&mut self) {
        if self.0.iter().all(|(kind, _)| *kind != TypeId::of::<P>()) {
            P::default().dependencies(self);
            self.0.push((TypeId::of::<P>(), Entry::Default(|| Arc::new(P::default()))));
        }
    }

    pub(crate) fn instances(&self) -> Vec<Arc<dyn Plugin>> {
        let instance = |(_, entry): &(TypeId, Entry)| match entry {
            Entry::Default(make) => make(),
            Entry::Given(plugin) => plugin.clone(),
        };
        self.0.iter().map(instance).collect()
    }
}

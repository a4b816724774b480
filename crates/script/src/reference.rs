//! The type definitions and the reference page, both made from the bindings.

use crate::api::{SECTIONS, Section};
use crate::events::KINDS;

/// The types that the bindings' signatures name, other than entities and events.
const TYPES: &str = include_str!("luau/types.luau");

/// The module `@hylith` as a Luau file that has only types, for editors and type checkers.
pub fn definitions() -> String {
    let mut text =
        format!("--!strict\n-- The types of the module `@hylith`. `hylith types` writes this file.\n\n{TYPES}");
    text += "\nexport type Entity = {\n";
    for section in SECTIONS.iter().filter(|section| section.is_methods) {
        text += &members(section, "\t");
    }
    text += "}\n";
    for kind in &KINDS {
        text += &format!("\n-- {}\nexport type {}Event = {{\n", kind.about, kind.name);
        for (name, luau_type) in kind.fields {
            let access = if kind.changeable.contains(name) { "" } else { "read " };
            text += &format!("\t{access}{name}: {luau_type},\n");
        }
        if kind.is_cancellable {
            text += "\tread cancel: (self: any) -> (),\n";
        }
        text += "}\n";
    }
    // An overload for each event would infer the handler's type, but so many are too complex for Luau's checker.
    let names: Vec<_> = KINDS.iter().map(|kind| format!("{:?}", kind.name)).collect();
    text += &format!("\nexport type EventName = {}\n", names.join("\n\t| "));
    text += "\ntype Hylith = {\n";
    for section in SECTIONS.iter().filter(|section| !section.is_methods) {
        text += &format!("\t-- {}\n\t{}: {{\n{}\t}},\n", section.about, section.name, members(section, "\t\t"));
    }
    text + "}\n\nreturn (nil :: any) :: Hylith\n"
}

fn members(section: &Section, indent: &str) -> String {
    let mut text = String::new();
    for binding in section.bindings {
        let waits = if binding.waits { " It waits." } else { "" };
        text += &format!("{indent}-- {}{waits}\n{indent}{}: {},\n", binding.about, binding.name, binding.signature);
    }
    text
}

/// The reference page of the manual, in Markdown.
pub fn page() -> String {
    let mut text = String::from(
        "# Script reference\n\nThis page lists all of the module `@hylith`, and is generated from the bindings. \
         [Scripts](scripts.md) is the guide.\nA function that *waits* can be called only in a command, a timer or a task.\n",
    );
    for section in SECTIONS {
        let title = if section.is_methods { format!("Methods: {}", section.name) } else { section.name.to_owned() };
        text += &format!("\n## {title}\n\n{}\n\n| Function | Does |\n|---|---|\n", section.about);
        for binding in section.bindings {
            let signature = binding.signature.replace("self: Entity, ", "").replace("self: Entity", "");
            let owner = if section.is_methods { "entity:".to_owned() } else { format!("{}.", section.name) };
            let (signature, waits) =
                (signature.trim_end_matches(" -> ()"), if binding.waits { " It waits." } else { "" });
            text += &format!("| `{owner}{}{signature}` | {}{waits} |\n", binding.name, binding.about);
        }
    }
    text += "\n## Event types\n\nA handler may change the fields in bold, and calls `event:cancel()` to cancel.\n";
    text += "For an editor to know the fields, give the handler's parameter a type such as `hylith.ChatEvent`.\n\n";
    text += "| Event | Fields | Can be cancelled | Raised |\n|---|---|---|---|\n";
    for kind in &KINDS {
        let show = |(name, luau_type): &(&str, &str)| {
            let field = format!("`{name}{}`", if luau_type.ends_with('?') { "?" } else { "" });
            if kind.changeable.contains(name) { format!("**{field}**") } else { field }
        };
        let fields = kind.fields.iter().map(show).collect::<Vec<_>>().join(", ");
        let is_cancellable = if kind.is_cancellable { "yes" } else { "no" };
        text += &format!("| `{}` | {fields} | {is_cancellable} | {} |\n", kind.name, kind.about);
    }
    text + &format!("\n## Data types\n\n```luau\n{TYPES}```\n")
}

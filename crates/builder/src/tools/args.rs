//! The arguments of a tool: declared by its item, and kept in its stack.

use std::ops::RangeInclusive;

use bevy_ecs::prelude::*;
use hylith_items::{Inventory, Section, Stack};
use hylith_packs::{AssetType, Assets, Field};
use hylith_protocol::packets::*;
use hylith_server::{Server, ServerScope, Session};
use serde_json::{Map, Value, json};

use crate::pattern::Pattern;
use crate::requester::{Message, has_permission};

/// The key of a stack's metadata under which its arguments are kept.
const TOOL_DATA: &str = "ToolData";
/// The most arguments on a stack.
const MAX_ARGS: usize = 128;
/// The longest name of an argument.
const MAX_ID_BYTES: usize = 64;
/// The longest value.
const MAX_VALUE_BYTES: usize = 2048;

/// An item's `BuilderTool`.
pub(crate) struct Declared {
    pub(crate) id: String,
    args: Vec<Arg>,
}

struct Arg {
    id: String,
    kind: Kind,
    default: Option<Value>,
}

#[derive(Clone)]
enum Kind {
    Bool,
    Int(RangeInclusive<f64>),
    Float(RangeInclusive<f64>),
    Text,
    Block,
    Choice(Vec<String>),
}

/// A tool with its arguments, as it was when a request came.
pub(crate) struct Tool {
    pub(crate) id: String,
    values: Map<String, Value>,
}

/// The permission for one tool, below `hytale.editor.`.
pub(super) fn node(id: &str) -> String {
    format!("tool.{}", id.to_lowercase())
}

pub(crate) fn declare(server: &mut ServerScope<'_>) {
    let kind = AssetType::new("builder tool", "Item/Items/EditorTool");
    server.derive(move |content, findings| content.packs().load(&kind, findings, decode));
}

fn decode(item: &str, asset: Field<'_>) -> Option<Declared> {
    let tool = asset.get("BuilderTool").forgiving().present()?;
    let id = tool.get("Id").str().unwrap_or_else(|| default_id(item)).into();
    let args = tool.get("Args").present().filter(|args| args.value().is_some_and(|args| args.as_array().is_some()));
    Some(Declared { id, args: args.into_iter().flat_map(Field::items).filter_map(Arg::decode).collect() })
}

pub(super) fn default_id(item: &str) -> &str {
    item.strip_prefix("EditorTool_").unwrap_or(item)
}

impl Arg {
    fn decode(arg: Field<'_>) -> Option<Self> {
        let range = || arg.get("Min").f64().unwrap_or(f64::MIN)..=arg.get("Max").f64().unwrap_or(f64::MAX);
        let kind = match arg.get("Type").str()? {
            "Bool" => Kind::Bool,
            "Int" => Kind::Int(range()),
            "Float" => Kind::Float(range()),
            "Block" => Kind::Block,
            "BrushShape" => Kind::choice(BrushShape::ALL),
            "BrushOrigin" => Kind::choice(BrushOrigin::ALL),
            "BrushAxis" => Kind::choice(BrushAxis::ALL),
            "Rotation" => Kind::choice(Rotation::ALL),
            "Option" => Kind::Choice(arg.get("Options").strings().map(Into::into).collect()),
            _ => Kind::Text,
        };
        let default = arg.get("Default").value().and_then(|value| match (&kind, value.as_f64()) {
            (Kind::Int(_), Some(number)) => Some(json!(number as i64)),
            (_, Some(number)) => Some(json!(number)),
            _ => value.as_bool().map(Into::into).or(value.as_str().map(Into::into)),
        });
        Some(Self { id: arg.get("Id").str()?.into(), kind, default })
    }
}

impl Kind {
    fn choice(all: &[impl std::fmt::Debug]) -> Self {
        Self::Choice(all.iter().map(|name| format!("{name:?}")).collect())
    }

    /// The kind of an argument that every brush has, declared or not.
    fn built_in(id: &str) -> Option<Self> {
        Some(match id.strip_prefix("builtin_")? {
            "Width" | "Height" => Self::Int(1.0..=100.0),
            "Thickness" | "Density" | "Spacing" => Self::Int(0.0..=100.0),
            "Capped" | "InvertMask" | "UseMaskCommands" => Self::Bool,
            "Material" => Self::Block,
            "Shape" => Self::choice(BrushShape::ALL),
            "Origin" => Self::choice(BrushOrigin::ALL),
            "RotationFace" => Self::choice(RotationFace::ALL),
            "RotationAxis" | "MirrorAxis" => Self::choice(BrushAxis::ALL),
            "RotationAngle" => Self::choice(Rotation::ALL),
            _ => Self::Text,
        })
    }

    fn read(&self, id: &str, text: &str, server: &Server) -> Result<Value, Message> {
        let number = |range: &RangeInclusive<f64>| text.trim().parse().ok().filter(|number| range.contains(number));
        let within = |what, range: &RangeInclusive<f64>| match (*range.start(), *range.end()) {
            (f64::MIN, _) | (_, f64::MAX) => format!("{id} is {what} within its limits."),
            (min, max) => format!("{id} is {what} from {min} to {max}."),
        };
        Ok(match self {
            Self::Bool => {
                text.trim().to_lowercase().parse::<bool>().map_err(|_| format!("{id} is true or false."))?.into()
            }
            Self::Int(range) => {
                let whole = number(range).filter(|number: &f64| number.fract() == 0.0);
                (whole.ok_or_else(|| within("a whole number", range))? as i32).into()
            }
            Self::Float(range) => number(range).ok_or_else(|| within("a number", range))?.into(),
            Self::Block if !text.trim().is_empty() => Pattern::parse(text, &server.content()).map(|_| text)?.into(),
            Self::Text | Self::Block => text.into(),
            Self::Choice(options) => {
                let chosen = options.iter().find(|option| option.eq_ignore_ascii_case(text.trim()));
                chosen.ok_or_else(|| format!("{id} is one of {}.", options.join(", ")))?.as_str().into()
            }
        })
    }
}

impl Tool {
    /// The tool in a player's hand, unless its permission is withheld.
    pub(super) fn held(world: &World, player: Entity) -> Option<Self> {
        let (server, uuid) = (world.resource::<Server>(), world.get::<Session>(player)?.client().uuid);
        let tool = Self::of(server, world.get::<Inventory>(player)?.held()?)?;
        (!server.denies(uuid, &format!("hytale.editor.{}", node(&tool.id)))).then_some(tool)
    }

    /// Whether a player holds a tool whose permission is withheld.
    pub(super) fn is_withheld(world: &World, player: Entity) -> bool {
        let tool = world
            .get::<Inventory>(player)
            .and_then(Inventory::held)
            .and_then(|stack| Self::of(world.resource(), stack));
        tool.is_some() && Self::held(world, player).is_none()
    }

    fn of(server: &Server, stack: &Stack) -> Option<Self> {
        if !server.content().item(&stack.id)?.is_builder_tool {
            return None;
        }
        let all = server.shared::<Assets<Declared>>();
        let declared = all.as_ref().and_then(|all| all.get(&stack.id));
        let args = declared.iter().flat_map(|tool| &tool.args);
        let mut values: Map<_, _> = args.filter_map(|arg| Some((arg.id.clone(), arg.default.clone()?))).collect();
        values.extend(stack.metadata().and_then(|data| data[TOOL_DATA].as_object().cloned()).unwrap_or_default());
        Some(Self { id: declared.map_or(default_id(&stack.id), |tool| &tool.id).into(), values })
    }

    /// A stored value may come from anywhere, so it is brought within `range`.
    pub(super) fn int(&self, id: &str, default: i32, range: RangeInclusive<i32>) -> i32 {
        let value = self.values.get(id).and_then(Value::as_f64);
        value.map_or(default, |value| value as i32).clamp(*range.start(), *range.end())
    }

    pub(super) fn flag(&self, id: &str, default: bool) -> bool {
        self.values.get(id).and_then(Value::as_bool).unwrap_or(default)
    }

    pub(super) fn text(&self, id: &str) -> Option<&str> {
        self.values.get(id)?.as_str().filter(|text| !text.trim().is_empty())
    }

    pub(super) fn choice<T: Copy + std::fmt::Debug>(&self, id: &str, all: &[T], default: T) -> T {
        let chosen =
            self.text(id).and_then(|text| all.iter().find(|one| format!("{one:?}").eq_ignore_ascii_case(text)));
        chosen.copied().unwrap_or(default)
    }
}

pub(super) fn update(world: &mut World, player: Entity, asked: &BuilderToolArgUpdate) {
    let Some((link, uuid)) =
        world.get::<Session>(player).map(|session| (session.link().clone(), session.client().uuid))
    else {
        return;
    };
    let server = world.resource::<Server>().clone();
    let outcome = match world.get_mut::<Inventory>(player) {
        Some(mut inventory) if has_permission(&server, uuid, "brush.config") => set(&server, &mut inventory, asked),
        _ => Err(Message::denied()),
    };
    match outcome {
        Ok(()) => link.send(&SuccessReply { token: asked.token, message: None }),
        Err(note) => link.send(&FailureReply { token: asked.token, message: Some(note.into_message()) }),
    }
}

fn set(server: &Server, inventory: &mut Inventory, asked: &BuilderToolArgUpdate) -> Result<(), Message> {
    let place = Section::from_id(asked.section).zip(asked.slot.try_into().ok());
    let stack = place.and_then(|(section, slot)| inventory[section].get_mut(slot));
    let (tool, stack) =
        stack.and_then(|stack| Some((Tool::of(server, stack)?, stack))).ok_or("There is no tool in that slot.")?;
    let id = asked.id.as_deref().filter(|id| (1..=MAX_ID_BYTES).contains(&id.len()));
    let id = id.ok_or_else(|| format!("An argument's name has from 1 to {MAX_ID_BYTES} bytes."))?;
    let mut values = tool.values;
    let all = server.shared::<Assets<Declared>>();
    let declared = all.as_ref().and_then(|all| all.get(&stack.id));
    let arg = declared.and_then(|tool| tool.args.iter().find(|arg| arg.id == id));
    let value = match (asked.value.as_deref(), arg.map(|arg| arg.kind.clone()).or_else(|| Kind::built_in(id))) {
        (None, _) => None,
        (Some(text), _) if text.len() > MAX_VALUE_BYTES => {
            return Err(format!("{id} has at most {MAX_VALUE_BYTES} bytes.").into());
        }
        (Some(text), Some(kind)) => Some(kind.read(id, text, server)?),
        // A recording's tools may have arguments that no pack here declares.
        (Some(text), None) if declared.is_none() || server.content().recording().is_some() => {
            let plain = serde_json::from_str(&text.to_lowercase()).ok();
            Some(plain.filter(|value: &Value| value.is_boolean() || value.is_number()).unwrap_or(text.into()))
        }
        (Some(_), None) => return Err(format!("The tool {} has no argument {id}.", tool.id).into()),
    };
    match value {
        Some(value) => values.insert(id.into(), value),
        None => values.shift_remove(id),
    };
    if values.len() > MAX_ARGS {
        return Err(format!("A tool has at most {MAX_ARGS} arguments.").into());
    }
    let mut metadata = stack.metadata().filter(Value::is_object).unwrap_or(json!({}));
    metadata[TOOL_DATA] = values.into();
    stack.set_metadata(&metadata);
    Ok(())
}

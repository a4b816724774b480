//! What holds a block in place.

use glam::{IVec3, Vec3};
use hylith_packs::Diagnostic;
use hylith_packs::form::{Form, Keys, any_list, boolean, choice, custom, entries, integer, open_object, string};

use crate::loader::{variants, vector};
use crate::{BlockType, DrawType, Material};

/// The most entries under one face of `Support` or `Supporting`.
const MAX_FACE_ENTRIES: usize = 64;
/// The face type of a solid cube.
const FULL_FACE: &str = "Full";
/// The six sides of a block: up, down, and then the four compass directions.
const SIDES: [IVec3; 6] = [IVec3::Y, IVec3::NEG_Y, IVec3::NEG_Z, IVec3::X, IVec3::Z, IVec3::NEG_X];

/// What a block needs of its neighbours in order to stay, and what it offers them.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Support {
    /// Its `Support` rules. A block without any never loses support.
    pub rules: Vec<SupportRule>,
    /// Whether its file has `Support`. If not, `rules` are the default for its material.
    pub is_stated: bool,
    /// Its `MaxSupportDistance`, 0 to 14.
    pub max_distance: u8,
    /// Whether one supported cell is enough for a block that fills several.
    pub any_cell_suffices: bool,
    /// Whether it falls instead of breaking.
    pub falls: bool,
    /// Its `Supporting` faces, or `None` for a solid cube's: `Full` all round.
    offers: Option<Vec<SupportingFace>>,
}

/// A kind of neighbour that matters to a block. A neighbour matches if it meets every condition that is set.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SupportRule {
    /// The step from the block to the neighbour.
    pub side: IVec3,
    /// Whether `side` and `cells` turn with the block.
    pub rotates: bool,
    /// The cells of a large block to which the rule applies, as offsets from its origin. Empty means all.
    pub cells: Vec<IVec3>,
    /// The face that the neighbour must offer towards the block.
    pub face: Option<String>,
    /// The face that the block must offer towards the neighbour.
    pub own_face: Option<String>,
    /// The name of the neighbour's type.
    pub block: Option<String>,
    /// The block set that the neighbour must be in.
    pub block_set: Option<String>,
    /// A tag that the neighbour must have.
    pub tag: Option<String>,
    /// The name of the fluid that the neighbouring cell must hold.
    pub fluid: Option<String>,
    /// Whether the neighbour must be of the block's own type.
    pub same_type: SupportMatch,
    /// Whether a match holds the block, rules that neighbour out, or only passes support on.
    pub effect: SupportMatch,
    /// Whether support passes from a match to the block, up to its [`Support::max_distance`].
    pub propagates: bool,
}

/// What a [`SupportRule`] says about a condition.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SupportMatch {
    /// It does not matter.
    Ignored,
    /// It must hold.
    Required,
    /// It must not hold.
    Disallowed,
}

/// One entry of `Supporting`: a face that the block offers to the neighbour on one side.
#[derive(Debug, Clone, PartialEq)]
struct SupportingFace {
    side: IVec3,
    face: String,
    cells: Vec<IVec3>,
}

impl Support {
    /// The support of air: no rules and no supporting faces.
    pub(crate) const NONE: Self = Self {
        rules: Vec::new(),
        is_stated: false,
        max_distance: 0,
        any_cell_suffices: false,
        falls: false,
        offers: Some(Vec::new()),
    };

    /// Whether the unrotated block offers `face` towards `side` in the cell at offset `cell` from its origin.
    pub fn offers(&self, face: &str, side: IVec3, cell: IVec3) -> bool {
        let fits = |supporting: &SupportingFace| {
            supporting.side == side
                && supporting.face == face
                && (supporting.cells.is_empty() || supporting.cells.contains(&cell))
        };
        self.offers.as_ref().map_or(face == FULL_FACE, |offers| offers.iter().any(fits))
    }

    /// Reads a block's keys about support. Its other properties decide the defaults.
    pub(crate) fn decode(keys: &mut Keys<'_>, block: &BlockType) -> Self {
        let needs_floor = block.material == Material::Empty && block.group.as_deref() != Some("@Tech");
        let is_cube = block.is_solid() && matches!(block.draw_type, DrawType::Cube | DrawType::CubeWithModel);
        let rule = open_object(|keys| Some(SupportRule::decode(keys)));
        let rules = by_side(&rule, |side, rule| SupportRule { side, ..rule });
        let face = open_object(|keys| {
            let face = keys.or("FaceType", string(), FULL_FACE.into(), "the type of face");
            Some((face, cells(keys)))
        });
        let faces = by_side(&face, |side, (face, cells)| SupportingFace { side, face, cells });
        let any_cell_suffices = choice(&[("All", false), ("Any", true)]);
        let falls = choice(&[("Break", false), ("Destroy", false), ("Fall", true)]);
        let default_rules = || if needs_floor { vec![SupportRule::floor()] } else { Vec::new() };
        let default_faces = if is_cube { None } else { Some(Vec::new()) };
        let rules = keys.optional("Support", rules, "the neighbours that hold it");
        Self {
            is_stated: rules.is_some(),
            rules: rules.unwrap_or_else(default_rules),
            max_distance: keys.or("MaxSupportDistance", integer(0..=14), 0, "how far support is passed on"),
            any_cell_suffices: keys.or_default("SupportsRequiredFor", any_cell_suffices, "which cells need support"),
            falls: keys.or_default("SupportDropType", falls, "what happens without support"),
            offers: keys.optional("Supporting", faces, "the faces that it offers").or(default_faces),
        }
    }
}

impl SupportRule {
    fn floor() -> Self {
        Self {
            side: IVec3::NEG_Y,
            rotates: true,
            cells: Vec::new(),
            face: Some(FULL_FACE.into()),
            own_face: None,
            block: None,
            block_set: None,
            tag: None,
            fluid: None,
            same_type: SupportMatch::Ignored,
            effect: SupportMatch::Required,
            propagates: true,
        }
    }

    /// Reads a rule. The caller fills in its side.
    fn decode(keys: &mut Keys<'_>) -> Self {
        let matching = variants!(SupportMatch: Ignored Required Disallowed);
        Self {
            side: IVec3::ZERO,
            rotates: keys.or("Rotate", boolean(), true, "whether the rule rotates with the block"),
            cells: cells(keys),
            face: keys.optional("FaceType", string(), "the face that the neighbour must offer"),
            own_face: keys.optional("SelfFaceType", string(), "the face that the block must offer"),
            block: keys.optional("BlockTypeId", string(), "the neighbour's type"),
            block_set: keys.optional("BlockSetId", string(), "the block set that the neighbour must be in"),
            tag: keys.optional("TagId", string(), "a tag that the neighbour must have"),
            fluid: keys.optional("FluidId", string(), "the fluid that the neighbouring cell must hold"),
            same_type: keys
                .optional("MatchSelf", &matching, "whether the neighbour is of the same type")
                .unwrap_or(SupportMatch::Ignored),
            effect: keys
                .optional("Support", &matching, "whether a match holds the block")
                .unwrap_or(SupportMatch::Required),
            propagates: keys.or("AllowSupportPropagation", boolean(), true, "whether support is passed on"),
        }
    }
}

fn cells(keys: &mut Keys<'_>) -> Vec<IVec3> {
    let cell = vector().then(|_, cell| Some(Vec3::from(cell).as_ivec3()));
    keys.or_default("Filler", any_list(cell), "the cells of a large block that this applies to")
}

/// A map from sides, or groups of sides, to lists of `entry`. `with_side` makes one result for each side and entry.
fn by_side<F: Form<Value: Clone>, T>(entry: &F, with_side: impl Fn(IVec3, F::Value) -> T) -> impl Form<Value = Vec<T>> {
    let read = move |faces: hylith_packs::Field<'_>| {
        let mut all = Vec::new();
        for (name, list) in faces.present()?.entries() {
            let sides = sides(name);
            if sides.is_empty() {
                let finding = Diagnostic::error("unknown-value", format!("`{name}` is not a face of a block"));
                list.report(finding.with_help("use a side (`Down`), an edge (`UpNorth`), a corner or a group (`All`)"));
                continue;
            }
            if list.items().len() > MAX_FACE_ENTRIES {
                list.report(Diagnostic::error("limit", format!("a face may have at most {MAX_FACE_ENTRIES} entries")));
                continue;
            }
            let entries = any_list(entry).read(list).unwrap_or_default();
            for side in sides {
                all.extend(entries.iter().map(|entry| with_side(side, entry.clone())));
            }
        }
        Some(all)
    };
    custom(read, move || entries(any_list(entry)).schema())
}

/// The offsets that a name such as `Down`, `UpNorth` or `Horizontal` stands for.
fn sides(name: &str) -> Vec<IVec3> {
    let around = (0..27).map(|n| IVec3::new(n % 3, n / 9, n / 3 % 3) - 1).filter(|&side| side != IVec3::ZERO);
    let compass = |y| SIDES[2..].iter().map(|side| side.with_y(y)).collect();
    match name {
        "All" => around.collect(),
        "BlockSides" => SIDES.into(),
        "Horizontal" => around.filter(|side| side.y == 0).collect(),
        "CardinalDirections" => compass(0),
        "UpCardinalDirections" => compass(1),
        "DownCardinalDirections" => compass(-1),
        _ => {
            let word = |words: [&'static str; 3], step: i32| words[(step + 1) as usize];
            let spelling = |IVec3 { x, y, z }| {
                [word(["Down", "", "Up"], y), word(["North", "", "South"], z), word(["West", "", "East"], x)].concat()
            };
            around.filter(|&side| spelling(side) == name).collect()
        }
    }
}

//! What holds a block in place.

use glam::{IVec3, Vec3};
use hylith_packs::{Diagnostic, Field};

use crate::loading::{choice, text, vector};
use crate::{BlockType, DrawType, Material};

/// The most entries under one face of `Support` or `Supporting`.
const MOST_ENTRIES: usize = 64;
const FULL: &str = "Full";
const SIDES: [IVec3; 6] = [IVec3::Y, IVec3::NEG_Y, IVec3::NEG_Z, IVec3::X, IVec3::Z, IVec3::NEG_X];

/// What a block needs of its neighbours in order to stay, and what it offers them.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Support {
    /// Its `Support` rules. A block without any never loses support.
    pub rules: Vec<SupportRule>,
    /// Its `MaxSupportDistance`, 0 to 14.
    pub max_distance: u8,
    /// Whether one supported cell is enough for a block that fills several.
    pub any_cell_suffices: bool,
    /// Whether it falls instead of breaking.
    pub falls: bool,
    /// Its `Supporting` faces, or `None` for a solid cube's: `Full` all round.
    offers: Option<Vec<Offer>>,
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

#[derive(Debug, Clone, PartialEq)]
struct Offer {
    side: IVec3,
    face: String,
    cells: Vec<IVec3>,
}

impl Support {
    /// What air has: no needs and no faces.
    pub(crate) const NONE: Self =
        Self { rules: Vec::new(), max_distance: 0, any_cell_suffices: false, falls: false, offers: Some(Vec::new()) };

    /// Whether the unturned block offers `face` towards `side` in the cell at offset `cell` from its origin.
    pub fn offers(&self, face: &str, side: IVec3, cell: IVec3) -> bool {
        let fits = |offer: &Offer| {
            offer.side == side && offer.face == face && (offer.cells.is_empty() || offer.cells.contains(&cell))
        };
        self.offers.as_ref().map_or(face == FULL, |offers| offers.iter().any(fits))
    }

    /// Reads the keys of `asset`. The rest of `block` decides the defaults.
    pub(crate) fn decode(asset: Field<'_>, block: &BlockType) -> Self {
        let stands = block.material == Material::Empty && block.group.as_deref() != Some("@Tech");
        let rules = asset.get("Support").present().map(|faces| by_side(faces, SupportRule::decode));
        let offers = asset.get("Supporting").present().map(|faces| {
            by_side(faces, |side, offer| {
                let face = text(offer.get("FaceType")).unwrap_or_else(|| FULL.into());
                Offer { side, face, cells: cells(offer) }
            })
        });
        let is_cube = block.is_solid() && matches!(block.draw_type, DrawType::Cube | DrawType::CubeWithModel);
        let drops = [("Break", false), ("Destroy", false), ("Fall", true)];
        Self {
            rules: rules.unwrap_or_else(|| stands.then(SupportRule::floor).into_iter().collect()),
            max_distance: asset.get("MaxSupportDistance").int(0..=14).unwrap_or(0),
            any_cell_suffices: asset.get("SupportsRequiredFor").choice(&[("All", false), ("Any", true)]) == Some(true),
            falls: asset.get("SupportDropType").choice(&drops) == Some(true),
            offers: offers.or_else(|| (!is_cube).then(Vec::new)),
        }
    }
}

impl SupportRule {
    fn floor() -> Self {
        Self {
            side: IVec3::NEG_Y,
            rotates: true,
            cells: Vec::new(),
            face: Some(FULL.into()),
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

    fn decode(side: IVec3, rule: Field<'_>) -> Self {
        let matching = |key| choice!(rule.get(key), SupportMatch: Ignored Required Disallowed);
        Self {
            side,
            rotates: rule.get("Rotate").bool().unwrap_or(true),
            cells: cells(rule),
            face: text(rule.get("FaceType")),
            own_face: text(rule.get("SelfFaceType")),
            block: text(rule.get("BlockTypeId")),
            block_set: text(rule.get("BlockSetId")),
            tag: text(rule.get("TagId")),
            fluid: text(rule.get("FluidId")),
            same_type: matching("MatchSelf").unwrap_or(SupportMatch::Ignored),
            effect: matching("Support").unwrap_or(SupportMatch::Required),
            propagates: rule.get("AllowSupportPropagation").bool().unwrap_or(true),
        }
    }
}

fn cells(entry: Field<'_>) -> Vec<IVec3> {
    entry.get("Filler").items().filter_map(vector).map(|cell| Vec3::from(cell).as_ivec3()).collect()
}

/// Reads a map from faces, or groups of them, to lists.
fn by_side<T>(faces: Field<'_>, decode: impl Fn(IVec3, Field<'_>) -> T) -> Vec<T> {
    let mut all = Vec::new();
    for (name, list) in faces.entries() {
        let sides = sides(name);
        if sides.is_empty() {
            let finding = Diagnostic::error("unknown-value", format!("`{name}` is not a face of a block"));
            list.report(finding.with_help("use a side (`Down`), an edge (`UpNorth`), a corner or a group (`All`)"));
        }
        if list.items().len() > MOST_ENTRIES {
            list.report(Diagnostic::error("limit", format!("a face may have at most {MOST_ENTRIES} entries")));
            continue;
        }
        for side in sides {
            all.extend(list.items().map(|entry| decode(side, entry)));
        }
    }
    all
}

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

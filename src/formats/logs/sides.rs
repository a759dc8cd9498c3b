//! On which side of a size the material lies, as the user or the file says.

use crate::formats::common::names::{plain_name, words};
use crate::part::Kind;
use crate::{Error, Result};

const INSIDE: [&str; 9] =
    ["bore", "hole", "pocket", "slot", "groove", "keyway", "inside", "internal", "inner"];
const OUTSIDE: [&str; 8] =
    ["od", "boss", "shaft", "spigot", "stud", "outside", "external", "outer"];
/// Words for a size between two opposite walls.
const ACROSS: [&str; 9] = ["od", "diameter", "dia", "diam", "d", "width", "length", "size", "ø"];
/// Words for what is not such a size, though it may be of a bore or a boss.
const NOT_ACROSS: [&str; 20] = [
    "x", "y", "z", "r", "radius", "position", "pos", "posn", "location", "distance", "dist",
    "spacing", "pitch", "centre", "center", "height", "angle", "circle", "to", "edge",
];

/// A `--size`: the text that it applies to, and what it says of such sizes.
pub(super) struct SizeRule {
    pub text: String,
    pub kind: Kind,
}

impl SizeRule {
    pub fn parse(rule: &str) -> Result<Self> {
        let (text, what) = rule.rsplit_once('=').unwrap_or(("", rule));
        let mut is_inside = false;
        let mut has_two_walls = false;
        for word in what.split(',') {
            match word.trim().to_lowercase().as_str() {
                "outside" | "wall" | "1" => {}
                "inside" | "depth" => is_inside = true,
                "2" => has_two_walls = true,
                _ => {
                    return Err(Error::Input(format!(
                        "--size {rule}: write it as diameter=inside,2 or outside,1"
                    )));
                }
            }
        }
        let kind = match (is_inside, has_two_walls) {
            (false, false) => Kind::Wall,
            (false, true) => Kind::Outside,
            (true, false) => Kind::Depth,
            (true, true) => Kind::Inside,
        };
        Ok(Self { text: plain_name(text), kind })
    }
}

/// Whether a description is that of a tolerance of form or position, whose value has no sign.
pub(super) fn is_unsigned(description: &str) -> bool {
    const STARTS: [&str; 13] = [
        "flatness",
        "straightness",
        "roundness",
        "circularity",
        "cylindricity",
        "perpendicularity",
        "parallelism",
        "angularity",
        "concentricity",
        "symmetry",
        "runout",
        "position",
        "gdt",
    ];
    let words = words(description);
    let is_a_coordinate = words.iter().any(|word| ["x", "y", "z"].contains(&word.as_str()));
    !is_a_coordinate && words.iter().any(|word| STARTS.iter().any(|start| word.starts_with(start)))
}

/// The kind that a cell gives by its name.
pub(super) fn kind_named(cell: &str) -> Option<Kind> {
    match plain_name(cell).as_str() {
        "wall" => Some(Kind::Wall),
        "outside" | "external" => Some(Kind::Outside),
        "inside" | "internal" => Some(Kind::Inside),
        "depth" => Some(Kind::Depth),
        _ => None,
    }
}

/// The kind of a size with a description such as `BORE32 DIA`, if its words leave no doubt.
pub(super) fn kind_described(description: &str) -> Option<Kind> {
    let words = words(description);
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    if has(&NOT_ACROSS) {
        return None;
    }
    if has(&["depth"]) {
        return Some(Kind::Depth);
    }
    // A bore's length runs along it.
    let is_along = has(&["length"]) && has(&["bore", "hole", "boss", "shaft", "spigot", "stud"]);
    let is_across = (has(&ACROSS) && !is_along) || words.iter().all(|word| *word == words[0]);
    match (has(&INSIDE), has(&OUTSIDE)) {
        (true, false) if is_across => Some(Kind::Inside),
        (false, true) if is_across => Some(Kind::Outside),
        _ => None,
    }
}

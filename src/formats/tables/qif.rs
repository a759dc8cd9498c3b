//! The results of a CMM in the Quality Information Framework, versions 2 and 3.

use super::sizes::{self, Part, Size, reason};
use super::table::Table;
use crate::formats::common::left_out::LeftOut;
use crate::formats::common::names::shortened;
use crate::formats::common::number::number;
use crate::formats::common::text::parse_xml;
use crate::formats::common::unit::length_um;
use crate::part::Kind;
use roxmltree::Node;
use std::collections::HashMap;
use std::path::Path;

/// The characteristics that are lengths with a sign, by their elements' names.
const LENGTHS: [&str; 16] = [
    "Diameter",
    "Width",
    "Length",
    "Height",
    "Depth",
    "Thickness",
    "Radius",
    "DistanceBetween",
    "DistanceFrom",
    "LinearCoordinate",
    "Chord",
    "CurveLength",
    "Square",
    "SphericalDiameter",
    "SphericalRadius",
    POINT_PROFILE,
];
/// Its value is how far a point of a surface lies out of the material.
const POINT_PROFILE: &str = "PointProfile";

/// The element reached from `node` by these names.
fn below<'a, 'b>(node: Node<'a, 'b>, names: &[&str]) -> Option<Node<'a, 'b>> {
    names
        .iter()
        .try_fold(node, |node, name| node.children().find(|child| child.tag_name().name() == *name))
}

fn text<'a>(node: Node<'a, '_>, names: &[&str]) -> Option<&'a str> {
    Some(below(node, names)?.text()?.trim())
}

/// The millimetres in each of a file's units of length, as `Units.xsd` of QIF 3.0 defines them.
struct Units<'a> {
    /// That of the geometry.
    linear_mm: Option<f64>,
    /// That of characteristics and their measurements.
    pmi_mm: Option<f64>,
    /// Those that the attribute `linearUnit` of any value may name.
    named_mm: HashMap<&'a str, f64>,
}

impl<'a> Units<'a> {
    fn of(root: Node<'a, '_>) -> Result<Self, String> {
        let mut units = Self { linear_mm: None, pmi_mm: None, named_mm: HashMap::new() };
        for unit in below(root, &["FileUnits"]).iter().flat_map(Node::descendants) {
            let tag = unit.tag_name().name();
            if tag != "LinearUnit" && tag != "PMILinearUnit" {
                continue;
            }
            let name = text(unit, &["UnitName"]).unwrap_or_default();
            let metres =
                text(unit, &["UnitConversion", "Factor"]).and_then(|factor| number(factor, '.'));
            let size_mm = metres.map(|metres| metres * 1e3).or(length_um(name).map(|um| um / 1e3));
            let size_mm = size_mm
                .ok_or_else(|| format!("its unit `{}` is not understood", shortened(name)))?;
            units.named_mm.insert(name, size_mm);
            if tag == "PMILinearUnit" {
                units.pmi_mm = Some(size_mm);
            } else if unit.parent().is_some_and(|list| list.tag_name().name() == "PrimaryUnits") {
                units.linear_mm = Some(size_mm);
            }
        }
        units.pmi_mm = units.pmi_mm.or(units.linear_mm);
        Ok(units)
    }

    /// The length in an element, if there is one. It is in `usual_mm` unless it names a unit.
    fn length(&self, value: Option<Node>, usual_mm: Option<f64>) -> Result<Option<f64>, String> {
        let Some(value) = value else { return Ok(None) };
        let written = value.text().unwrap_or_default();
        let length = number(written, '.').filter(|_| !written.contains(','));
        let length = length.ok_or_else(|| {
            format!("`{}` in `{}` is not a number", shortened(written), value.tag_name().name())
        })?;
        let Some(name) = value.attribute("linearUnit") else {
            return Ok(Some(length * usual_mm.unwrap_or(1.0)));
        };
        match self.named_mm.get(name).copied().or(length_um(name).map(|um| um / 1e3)) {
            Some(unit_mm) => Ok(Some(length * unit_mm)),
            None => Err(format!(
                "a value has the unit `{}`, which the file does not define",
                shortened(name)
            )),
        }
    }
}

/// What a characteristic's definition allows.
enum Allowed {
    Deviations([f64; 2]),
    Sizes([f64; 2]),
}

/// What becomes of one measurement.
enum Outcome {
    Taken(Size),
    /// Its name, and the reason.
    LeftOut(String, &'static str),
}

/// The elements of a document, which name each other by their ids.
struct Elements<'a, 'b> {
    by_id: HashMap<&'a str, Node<'a, 'b>>,
    units: Units<'a>,
}

impl<'a, 'b> Elements<'a, 'b> {
    /// The element whose id stands below `node`.
    fn linked(&self, node: Option<Node>, names: &[&str]) -> Option<Node<'a, 'b>> {
        self.by_id.get(text(node?, names)?).copied()
    }

    fn definition_of_feature(&self, feature: Option<Node>) -> Option<Node<'a, 'b>> {
        self.linked(self.linked(feature, &["FeatureNominalId"]), &["FeatureDefinitionId"])
    }

    /// A length of a characteristic or of its measurement.
    fn pmi_length(&self, node: Option<Node>, name: &str) -> Result<Option<f64>, String> {
        self.units.length(node.and_then(|node| below(node, &[name])), self.units.pmi_mm)
    }

    fn allowed(&self, characteristic: Option<Node>) -> Result<Option<Allowed>, String> {
        let definition = self.linked(characteristic, &["CharacteristicDefinitionId"]);
        // A profile's zone lies evenly about the surface, unless the file says how much of it lies outside.
        if let Some(zone) = self.pmi_length(definition, "ToleranceValue")? {
            let outside = self.pmi_length(definition, "OuterDisposition")?.unwrap_or(zone / 2.0);
            return Ok(Some(Allowed::Deviations([outside - zone, outside])));
        }
        let Some(tolerance) = definition.and_then(|its| below(its, &["Tolerance"])) else {
            return Ok(None);
        };
        let values = self.linked(Some(tolerance), &["DefinitionId"]).or(Some(tolerance));
        let ends = self.pmi_length(values, "MinValue")?.zip(self.pmi_length(values, "MaxValue")?);
        let are_sizes = matches!(text(tolerance, &["DefinedAsLimit"]), Some("true" | "1"));
        Ok(ends.map(|ends| {
            if are_sizes { Allowed::Sizes(ends.into()) } else { Allowed::Deviations(ends.into()) }
        }))
    }

    fn side(&self, tag: &str, feature: Option<Node>) -> Option<Kind> {
        if tag == POINT_PROFILE {
            return Some(Kind::Wall);
        }
        let is_across = tag == "Diameter" || tag == "Width";
        match text(self.definition_of_feature(feature)?, &["InternalExternal"])? {
            "INTERNAL" if is_across => Some(Kind::Inside),
            "EXTERNAL" if is_across => Some(Kind::Outside),
            _ => None,
        }
    }

    /// Reads the measurement of a characteristic of the kind `tag`.
    fn outcome(&self, actual: Node, tag: &str) -> Result<Outcome, String> {
        let Some(item) = self.linked(Some(actual), &["CharacteristicItemId"]) else {
            return Ok(Outcome::LeftOut(
                actual.attribute("id").unwrap_or(tag).into(),
                "as its characteristic is not in the file",
            ));
        };
        // One characteristic may be measured on many features.
        let on = ["FeatureActualIds", "FeatureMeasurementIds"]
            .iter()
            .find_map(|ids| self.linked(Some(actual), &[ids, "Id"]));
        let listed = self.linked(Some(item), &["FeatureItemIds", "Id"]);
        let feature = self.linked(on, &["FeatureItemId"]).or(listed);
        let own_name = text(item, &["Name"]).or(item.attribute("id")).unwrap_or(tag);
        let feature_name = feature.and_then(|feature| text(feature, &["FeatureName"]));
        let name = feature_name.map_or(own_name.into(), |feature| format!("{feature}/{own_name}"));
        if !LENGTHS.contains(&tag) {
            let why = if tag.starts_with("UserDefined") {
                "as the file does not say what such a characteristic measures"
            } else if tag.starts_with("Angle") || tag == "AngularCoordinate" {
                reason::NO_LENGTH
            } else {
                reason::UNSIGNED
            };
            return Ok(Outcome::LeftOut(name, why));
        }

        let characteristic = self.linked(Some(item), &["CharacteristicNominalId"]);
        let allowed = self.allowed(characteristic)?;
        let middle = if let Some(Allowed::Sizes([low, high])) = allowed {
            Some((low + high) / 2.0)
        } else {
            None
        };
        let target = self.pmi_length(characteristic, "TargetValue")?.or(middle);
        let target = if tag == POINT_PROFILE { Some(0.0) } else { target };
        let size_of = |feature| {
            let size = self.definition_of_feature(feature).and_then(|its| below(its, &[tag]));
            self.units.length(size, self.units.linear_mm)
        };
        // Some exporters lend a characteristic to features of another size, which keep their own.
        let listed_size = size_of(listed)?;
        let own_size = size_of(feature)?
            .filter(|own| target.is_none() || listed_size.is_some_and(|other| other != *own));
        let Some(nominal) = own_size.or(target) else {
            return Ok(Outcome::LeftOut(name, reason::NO_NOMINAL));
        };
        let Some(measured) = self.pmi_length(Some(actual), "Value")? else {
            return Ok(Outcome::LeftOut(name, "where it has no value"));
        };
        let limits = allowed.map(|allowed| match allowed {
            Allowed::Deviations(ends) => ends,
            Allowed::Sizes(ends) => ends.map(|end| end - target.unwrap_or(nominal)),
        });
        let quantity = tag.trim_end_matches("Between").to_lowercase();
        Ok(Outcome::Taken(Size {
            name,
            quantity,
            side: self.side(tag, feature),
            nominal,
            measured,
            limits,
        }))
    }
}

/// When a part was measured, or else when the file was made.
fn date<'a>(results: Node<'a, '_>, root: Node<'a, '_>) -> &'a str {
    let named = |node: Node<'a, '_>, name: &str| {
        node.descendants().find(|node| node.tag_name().name() == name)?.text()
    };
    let traced = below(results, &["InspectionTraceability"]);
    let inspected = traced
        .and_then(|its| named(its, "InspectionStart").or(named(its, "ReportPreparationDate")));
    inspected.or_else(|| text(root, &["Version", "TimeCreated"])).unwrap_or_default().trim()
}

/// One row for each size of each part.
pub fn table(path: &Path, xml: &str) -> Result<Table, String> {
    let document = parse_xml(xml)?;
    let root = document.root_element();
    let by_id =
        document.descendants().filter_map(|node| Some((node.attribute("id")?, node))).collect();
    let elements = Elements { by_id, units: Units::of(root)? };
    let mut table = sizes::empty(path, elements.units.pmi_mm.is_some());
    let mut left_out = LeftOut::default();
    let parts =
        document.descendants().filter(|node| node.tag_name().name() == "MeasurementResults");
    for (results, count) in parts.zip(1_u64..) {
        let component = elements.linked(Some(results), &["ActualComponentIds", "Id"]);
        let serial = component.and_then(|its| text(its, &["SerialNumber"]));
        table.counts_its_parts |= serial.is_none();
        let count = count.to_string();
        let part = Part { name: serial.unwrap_or(&count), date: date(results, root), machine: "" };
        for actual in results.descendants() {
            let element = actual.tag_name().name();
            let tag = element
                .strip_suffix("CharacteristicActual")
                .or(element.strip_suffix("CharacteristicMeasurement"));
            match tag.map(|tag| elements.outcome(actual, tag)).transpose()? {
                Some(Outcome::Taken(size)) => {
                    let line = table.len() + 1;
                    size.add_to(&mut table, line, &part);
                }
                Some(Outcome::LeftOut(name, why)) => left_out.add(&name, why),
                None => {}
            }
        }
    }
    table.notes.extend(left_out.notes());
    Ok(table)
}

//! The results of a CMM in the Quality Information Framework, versions 2 and 3.

use super::table::Table;
use roxmltree::Node;
use std::collections::HashMap;
use std::path::Path;

/// The element reached from `node` by these names.
fn below<'a, 'b>(node: Node<'a, 'b>, names: &[&str]) -> Option<Node<'a, 'b>> {
    names
        .iter()
        .try_fold(node, |node, name| node.children().find(|child| child.tag_name().name() == *name))
}

fn text<'a>(node: Node<'a, '_>, names: &[&str]) -> Option<&'a str> {
    Some(below(node, names)?.text()?.trim())
}

/// One row for each size of each part. Form and position have no sign, so no offset can mend them.
pub(super) fn table(path: &Path, xml: &str) -> Result<Table, String> {
    let document = super::text::parse_xml(xml)?;
    let by_id: HashMap<&str, Node> =
        document.descendants().filter_map(|node| Some((node.attribute("id")?, node))).collect();
    let linked = |node, names: &[&str]| by_id.get(text(node, names)?).copied();
    let unit = below(document.root_element(), &["FileUnits", "PrimaryUnits", "LinearUnit"]);
    let metres =
        unit.and_then(|unit| text(unit, &["UnitConversion", "Factor"])?.parse::<f64>().ok());
    let named_mm = unit
        .and_then(|unit| super::cells::length_um(text(unit, &["UnitName"])?))
        .map(|um| um / 1e3);
    // With no unit in the file, the reader of the log asks for one or takes millimetres.
    let (scale, ending) =
        metres.map(|metres| metres * 1e3).or(named_mm).map_or((1.0, ""), |mm| (mm, "_mm"));
    let names = [
        "part".into(),
        "characteristic".into(),
        "kind".into(),
        format!("nominal{ending}"),
        format!("measured{ending}"),
    ];
    let mut table = Table::new(path, names.into(), Vec::new());
    for (index, results) in document
        .descendants()
        .filter(|node| node.tag_name().name() == "MeasurementResults")
        .enumerate()
    {
        let serial = linked(results, &["ActualComponentIds", "Id"])
            .and_then(|part| text(part, &["SerialNumber"]));
        let part = serial.map_or((index + 1).to_string(), String::from);
        let row = |actual: Node<'_, '_>| {
            let name = actual.tag_name().name();
            let kind = name
                .strip_suffix("CharacteristicActual")
                .or(name.strip_suffix("CharacteristicMeasurement"))?;
            let item = by_id.get(text(actual, &["CharacteristicItemId"])?).copied()?;
            let measured: f64 = text(actual, &["Value"])?.parse().ok()?;
            // One characteristic may be measured on many features.
            let on = ["FeatureActualIds", "FeatureMeasurementIds"]
                .iter()
                .find_map(|ids| by_id.get(text(actual, &[ids, "Id"])?));
            let listed = linked(item, &["FeatureItemIds", "Id"]);
            let feature = on.and_then(|&on| linked(on, &["FeatureItemId"])).or(listed);
            // Some exporters lend a characteristic to features of another size, which keep their own.
            let size = |feature| {
                text(
                    linked(linked(feature?, &["FeatureNominalId"])?, &["FeatureDefinitionId"])?,
                    &[kind],
                )
            };
            let target = linked(item, &["CharacteristicNominalId"])
                .and_then(|nominal| text(nominal, &["TargetValue"]));
            let own_size = size(feature)
                .filter(|own| target.is_none() || size(listed).is_some_and(|other| other != *own));
            let nominal: f64 = own_size.or(target)?.parse().ok()?;
            let feature = feature.and_then(|feature| text(feature, &["FeatureName"]));
            let own = text(item, &["Name"]).or(item.attribute("id"))?;
            let label = feature.map_or(own.into(), |feature| format!("{feature}/{own}"));
            let kind = kind.trim_end_matches("Between").to_lowercase();
            let is_size = !kind.starts_with("ang") && !kind.starts_with("userdefined");
            is_size.then(|| {
                [
                    part.clone(),
                    label,
                    kind,
                    (nominal * scale).to_string(),
                    (measured * scale).to_string(),
                ]
            })
        };
        for row in results.descendants().filter_map(row) {
            table.push(table.len() + 1, &row);
        }
    }
    Ok(table)
}

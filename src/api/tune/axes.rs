//! What a scenario says about the keys that are tuned.

use crate::policy::PolicyKind;
use crate::scenario::{self, Scenario, Value};
use crate::study::tune::Axis;

const WEIGHTS: [f64; 5] = [0.3, 0.5, 0.7, 0.85, 1.0];
const WINDOWS: [u64; 8] = [1, 2, 3, 4, 5, 6, 8, 12];
const ACTION_BANDS_PERCENT: [f64; 4] = [0.0, 10.0, 25.0, 50.0];

fn policy_axis(key: &str, values: impl IntoIterator<Item: Into<Value>>) -> Axis {
    Axis { key: format!("policy.{key}"), values: values.into_iter().map(Into::into).collect() }
}

/// The grid that is tried when none is given.
pub(super) fn usual_grid(scenario: &Scenario) -> Vec<Axis> {
    let weight = policy_axis("weight", WEIGHTS);
    if scenario.policy.is(PolicyKind::Window) {
        return vec![policy_axis("window", WINDOWS), weight];
    }
    let bands_um = ACTION_BANDS_PERCENT.map(|percent| percent * scenario.tolerance_um / 100.0);
    vec![weight, policy_axis("action_band_um", bands_um)]
}

/// Whether a key's type takes a whole number and refuses a fraction. Its limits play no part.
pub(super) fn is_whole(scenario: &Scenario, key: &str) -> bool {
    let path = key.replace('[', ".").replace(']', "");
    let takes = |value: Value| {
        let mut tree: Value = crate::formats::yaml::parse(&scenario.yaml()).unwrap_or_default();
        scenario::put(&mut tree, &path, value).is_ok()
            && serde_yaml::from_value::<Scenario>(tree).is_ok()
    };
    takes(1.into()) && !takes(1.5.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::Source;

    #[test]
    fn a_key_is_whole_by_its_type_even_where_it_is_left_out() {
        for name in ["shape-c45", "production"] {
            let source = Source::open(name).unwrap();
            for key in ["policy.window", "probe.interval", "cut.offset_number"] {
                assert!(is_whole(source.nominal(), key), "{name}: {key}");
            }
            for key in ["policy.weight", "policy.clip_um", "policy.name", "no.such.key"] {
                assert!(!is_whole(source.nominal(), key), "{name}: {key}");
            }
        }
    }
}

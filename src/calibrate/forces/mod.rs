//! Cutting coefficients from force recordings of several cuts.

mod identify;
mod test_cut;
mod waveform;

pub use identify::fit;
pub use test_cut::Test;
pub use waveform::bin_angles;

use super::Estimate;
use crate::numeric::stats;
use identify::KTC_MIN_N_MM2;
use serde::Serialize;
use serde_json::{Value, json};
use waveform::Waveform;

/// The keys of the coefficients, in the order in which they are fitted.
pub const KEYS: [&str; 6] =
    ["ktc_n_mm2", "krc_n_mm2", "kac_n_mm2", "kte_n_mm", "kre_n_mm", "kae_n_mm"];

// The largest cutting and edge coefficients that a scenario takes, plus or minus.
const CUTTING_MAX_N_MM2: f64 = 5e4;
const EDGE_MAX_N_MM: f64 = 2e3;
/// A feed whose force the others miss by more than this is pointed out.
const CURVED_PERCENT: f64 = 10.0;
/// So are waveforms that miss by this share of their swing.
const WAVEFORM_MISS_MAX: f64 = 0.8;

/// One record, measured and simulated.
#[derive(Clone, Debug, Serialize)]
pub struct Compared {
    /// The feed for each tooth.
    pub feed_per_tooth_mm: f64,
    /// The depth of its cut.
    pub axial_depth_mm: f64,
    /// The width.
    pub radial_depth_mm: f64,
    /// The spindle's speed.
    pub spindle_rpm: f64,
    /// The measured mean force, in the tool's axes.
    pub measured_n: [f64; 3],
    /// The same as simulated from the other records alone, or from all if there are only two.
    pub simulated_n: [f64; 3],
    /// The distance between the two, over the measured size.
    pub error_percent: f64,
    /// The measured and the simulated tooth period.
    #[serde(skip)]
    pub waveforms: [Waveform; 2],
}

/// What the recordings say.
#[derive(Clone, Debug)]
pub struct Coefficients {
    /// The values of [`KEYS`].
    pub estimates: [Estimate; 6],
    /// The size effect that they belong to, or 0 if the force is straight in the feed.
    pub size_effect_um: f64,
    /// The values of [`KEYS`] with no size effect, as most tables give them.
    pub straight: [f64; 6],
    /// The channel, with its sign, that gave the tool's x, y and z.
    pub axes: [String; 3],
    /// Each feed.
    pub compared: Vec<Compared>,
}

impl Coefficients {
    /// The keys to extend a scenario with.
    pub fn fragment(&self) -> Value {
        let [ktc, krc, kac, kte, kre, kae] = self.estimates;
        let values = [
            ktc.drawn(KTC_MIN_N_MM2, CUTTING_MAX_N_MM2),
            krc.drawn(-CUTTING_MAX_N_MM2, CUTTING_MAX_N_MM2),
            kac.drawn(-CUTTING_MAX_N_MM2, CUTTING_MAX_N_MM2),
            kte.drawn(-EDGE_MAX_N_MM, EDGE_MAX_N_MM),
            kre.drawn(-EDGE_MAX_N_MM, EDGE_MAX_N_MM),
            kae.drawn(-EDGE_MAX_N_MM, EDGE_MAX_N_MM),
        ];
        let mut material: Value = KEYS.into_iter().zip(values).collect();
        material["size_effect_um"] =
            Estimate { value: self.size_effect_um, error: 0.0 }.drawn(0.0, f64::MAX);
        json!({ "material": material })
    }

    /// Why the scenario may not be that of the recordings, if there is a sign of that.
    pub fn suspicion(&self) -> Option<&'static str> {
        let mut misses = 0.0;
        let mut swings = 0.0;
        for [measured, simulated] in self.compared.iter().map(|record| &record.waveforms) {
            for (measured, simulated) in measured.iter().zip(simulated) {
                let differences =
                    Vec::from_iter(measured.iter().zip(simulated).map(|(one, other)| one - other));
                misses += stats::deviation(&differences);
                swings += stats::deviation(simulated);
            }
        }
        let [ktc, krc, ..] = self.straight;
        if krc > ktc {
            Some(
                "The radial coefficient is above the tangential one, which is rare. Check the scenario's direction of milling.",
            )
        } else if misses > WAVEFORM_MISS_MAX * swings {
            Some(
                "The measured waveforms are unlike the simulated ones. Check the scenario's flutes, speed and direction, and that the cuts did not chatter.",
            )
        } else {
            None
        }
    }

    /// What such recordings cannot tell.
    pub fn unidentified(&self) -> Vec<String> {
        let scope = "The coefficients hold for this tool and state of wear, and are the same at every speed; \
            edge coefficients include any worn flank.";
        let not_fitted = "Runout and the machine's modes are not fitted, \
            and the dynamometer's axes are taken to be square to the feed.";
        let mut unknown = Vec::from_iter(
            self.suspicion().into_iter().chain([scope, not_fitted]).map(String::from),
        );
        for feed in self.compared.iter().filter(|feed| feed.error_percent > CURVED_PERCENT) {
            let feed_mm = feed.feed_per_tooth_mm;
            unknown.push(format!(
                "At {feed_mm:.3} mm the other records miss the force by over {CURVED_PERCENT}%; \
                fit near the feed that you will use."
            ));
        }
        if self.compared.len() < 3 {
            unknown.push("Two feeds give no uncertainty and no check; add a third.".into());
        }
        unknown
    }
}

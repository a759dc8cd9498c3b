//! A frequency response from the raw records of a tap test.
//!
//! With F and X the spectra of each blow's force and motion, the response is H = Σ X F* / Σ F F*. The
//! coherence |Σ X F*|² / (Σ F F* Σ X X*) is 1 where the blows agree, and near 0 where they show only noise.

mod average;
mod channels;
mod hits;

pub use channels::{HammerChannels, HammerRecord};
pub use hits::Flaw;

use crate::formats::Response;
use crate::{Error, Result};
use average::Averaged;
use hits::Hit;
use serde::Serialize;

/// A blow that was left out.
#[derive(Clone, Debug, Serialize)]
pub struct Rejected {
    /// Its number among all the blows, from 1.
    pub hit: usize,
    /// When it fell, in its record.
    pub time_s: f64,
    /// What is wrong with it.
    pub flaw: Flaw,
}

/// The blows along one axis, averaged.
#[derive(Clone, Debug, Serialize)]
pub struct TapTest {
    /// The lines at which the blows and the sensor can be trusted.
    #[serde(skip)]
    pub response: Response,
    /// How many blows were averaged.
    pub hits: usize,
    /// Those that were not.
    pub rejected: Vec<Rejected>,
    /// The lowest and the highest frequency of the response.
    pub band_hz: [f64; 2],
    /// The coherence at the response's highest peak. One blow alone has none.
    pub coherence_at_peak: Option<f64>,
    /// Each frequency that the hammer reaches, with the coherence there.
    #[serde(skip)]
    pub coherence: Vec<(f64, f64)>,
}

impl TapTest {
    /// Averages the sound blows of some records of one axis.
    pub fn of(records: &[HammerRecord]) -> Result<Self> {
        let first = &records[0];
        let refusal = |problem: &str| Error::file(&first.path, problem);
        if records
            .iter()
            .any(|record| record.rate_hz != first.rate_hz || record.unit.kind != first.unit.kind)
        {
            return Err(refusal(
                "the records of one axis differ in their rate or their kind of sensor",
            ));
        }
        let all = Vec::from_iter(records.iter().flat_map(Hit::all));
        if all.is_empty() {
            return Err(refusal(&format!(
                "`{}` shows no blow of a hammer; --force-channel names another channel",
                first.force_name
            )));
        }
        let flawed = (1..).zip(&all).filter_map(|(number, hit)| {
            Some(Rejected { hit: number, time_s: hit.time_s(), flaw: hit.flaw? })
        });
        let rejected = Vec::from_iter(flawed);
        let sound = Vec::from_iter(all.iter().filter(|hit| hit.flaw.is_none()));
        if sound.is_empty() {
            return Err(refusal(&format!(
                "none of its {} hits can be used, and the first {}; tap again",
                all.len(),
                rejected[0].flaw
            )));
        }
        let Averaged { lines, coherence } = Averaged::of(&sound);
        let mobility = |place: &usize| lines[*place].hz * lines[*place].value.norm_sqr().sqrt();
        let Some(peak) =
            (0..lines.len()).max_by(|one, other| mobility(one).total_cmp(&mobility(other)))
        else {
            return Err(refusal(&format!(
                "`{}` does not follow the blows; check the sensor and its cable",
                first.motion_name
            )));
        };
        Ok(Self {
            hits: sound.len(),
            rejected,
            band_hz: [lines[0].hz, lines[lines.len() - 1].hz],
            coherence_at_peak: coherence
                .iter()
                .find(|(hz, _)| *hz == lines[peak].hz)
                .map(|(_, coherence)| *coherence),
            coherence,
            response: Response { lines, axis: first.axis },
        })
    }
}

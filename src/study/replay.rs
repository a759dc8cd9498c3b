//! What a policy would have done on a logged history.

use super::{Judged, OffsetMap};
use crate::formats::listed;
use crate::formats::{LoggedPass, Series};
use crate::machine::Logged;
use crate::part::Characteristic;
use crate::policy::{self, Policy};
use crate::rig::{Checks, CutPlan, Guard, Log, PassRecord, Plan, PolicyMaker, drive};
use crate::{Error, Result};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A reading that lies this many tolerance bands from its target is questioned.
const STRAY_BANDS: f64 = 10.0;

/// How a log is replayed.
#[derive(Clone, Debug, PartialEq)]
pub struct Replay {
    /// The policy.
    pub policy: policy::PolicySettings,
    /// The limits on its offsets.
    pub guard: Guard,
    /// What each series must show.
    pub checks: Checks,
    /// Where the log has no limits, walls must lie within plus or minus this.
    pub tolerance_um: Option<f64>,
    /// Which series share an offset.
    pub offsets: OffsetMap,
    /// Each reading is held back by this many further passes.
    pub delay: usize,
}

impl Replay {
    /// A named policy as it comes, with no limit on its offsets and no delay.
    pub fn new(policy: &str, tolerance_um: f64) -> Self {
        Self {
            policy: policy::PolicySettings::default().named(policy),
            guard: Guard::OPEN,
            checks: Checks { startup_passes: 0, ..Checks::default() },
            tolerance_um: Some(tolerance_um),
            offsets: OffsetMap::default(),
            delay: 0,
        }
    }

    fn cut_of(&self, series: &Series) -> Result<CutPlan> {
        let Some(characteristic) = series.characteristic(self.tolerance_um) else {
            return Err(Error::Input(format!(
                "the log has no limits for `{}`, in columns such as `lower_tol` and `upper_tol`, `LSL` and \
                 `USL`, or `fit`. If its limits are even about its nominal, give --tolerance-um, such as \
                 --tolerance-um 20",
                series.name
            )));
        };
        Ok(CutPlan {
            name: series.name.clone(),
            offset_number: self.offsets.register(series),
            characteristics: vec![Characteristic {
                steered: self.offsets.steers(series),
                ..characteristic
            }],
            ..CutPlan::default()
        })
    }

    /// Refuses a log that cannot be replayed so, and says what was taken from it in place of an option.
    pub fn check(&self, all: &[Series]) -> Result<Vec<String>> {
        self.offsets.check(all)?;
        for series in all {
            self.cut_of(series)?;
        }
        let with_limits = all.iter().filter(|series| series.size.limits.is_some()).count();
        let mut notes = Vec::new();
        if with_limits > 0 && self.tolerance_um.is_some() {
            notes.push(format!(
                "the log has limits for {with_limits} of its {} series, and those count in place of --tolerance-um",
                all.len()
            ));
        }
        let far = Vec::from_iter(all.iter().filter_map(|series| self.farthest_stray(series)));
        if !far.is_empty() {
            notes.push(format!("readings lie over {STRAY_BANDS} tolerance bands from their target, so check the nominal and the unit of {}", listed(far)));
        }
        Ok(notes)
    }

    /// Names a series, if it has a reading that lies so far off that it may have been misread.
    fn farthest_stray(&self, series: &Series) -> Option<String> {
        let band = series.characteristic(self.tolerance_um)?.band();
        let errors_um = series.passes.iter().flat_map(|pass| {
            pass.errors_um
                .iter()
                .map(move |error_um| (pass.pass, (error_um - band.middle_um()).abs()))
        });
        let (pass, distance_um) = errors_um.max_by(|one, other| one.1.total_cmp(&other.1))?;
        (distance_um > STRAY_BANDS * band.width_um())
            .then(|| format!("{} in pass {pass}", series.name))
    }

    /// Makes its policy. A log has no samples for the network, so `window` works from the readings.
    pub(super) fn make_policy(&self, tolerance_um: f64) -> Result<Box<dyn Policy>> {
        let mut settings = self.policy.clone();
        if settings.is(policy::PolicyKind::Window) {
            settings.source = policy::EstimateSource::Probe;
        }
        settings.build(tolerance_um)
    }

    /// Replays one series, never looking ahead. Passes keep the numbers that the log gave them.
    pub fn run(&self, series: &Series) -> Result<Judged> {
        self.run_with(std::slice::from_ref(series), 0, &|tolerance_um| {
            self.make_policy(tolerance_um)
        })
    }

    /// The same for the series at a place in a log, under any policy. Those that share its offset
    /// are replayed with it.
    pub fn run_with(&self, all: &[Series], place: usize, make: PolicyMaker) -> Result<Judged> {
        let mut group = self.run_sharing(all, place, make)?;
        Ok(group.remove(&place).expect("a series shares its own offset"))
    }

    /// Replays all the series that share the offset of the one at this place, and gives each by its place.
    pub fn run_sharing(
        &self,
        all: &[Series],
        place: usize,
        make: PolicyMaker,
    ) -> Result<BTreeMap<usize, Judged>> {
        let mut places = self.offsets.sharing(all, place);
        // The series that misses the fewest parts knows best when the tool was changed.
        places.sort_by_key(|&place| Reverse(all[place].passes.len()));
        let group = Vec::from_iter(places.iter().map(|&place| &all[place]));
        let plan = Plan {
            cuts: group.iter().map(|series| self.cut_of(series)).collect::<Result<_>>()?,
            points: group
                .iter()
                .flat_map(|series| &series.passes)
                .map(|pass| pass.errors_um.len())
                .max()
                .unwrap_or(1),
            guard: self.guard,
            ..Plan::default()
        };
        let first = group[0].passes.first().cloned().unwrap_or_default();
        let unmeasured = LoggedPass {
            features: vec![f64::NAN; first.features.len()],
            early_features: vec![f64::NAN; first.early_features.len()],
            ..LoggedPass::default()
        };
        let passes = part_after_part(&group);
        let played = passes.iter().map(|pass| pass.unwrap_or(&unmeasured)).collect();
        let mut log = drive(
            &mut Logged::new(played, group.len(), self.delay)
                .with_register(plan.cuts[0].offset_number),
            &plan,
            make,
            &mut (),
        )?;

        let mut of_series = vec![Vec::new(); places.len()];
        for (record, logged) in std::mem::take(&mut log.passes).into_iter().zip(passes) {
            if let Some(logged) = logged {
                of_series[record.cut].push(PassRecord { pass: logged.pass, cut: 0, ..record });
            }
        }
        let mut judged = BTreeMap::new();
        for (cut, passes) in of_series.into_iter().enumerate() {
            let plan = Plan { cuts: vec![plan.cuts[cut].clone()], ..plan.clone() };
            judged.insert(
                places[cut],
                Judged::new(Log { passes, ..log.clone() }, plan, &self.checks),
            );
        }
        Ok(judged)
    }
}

/// The pass that each series has of each part, if it has one.
fn part_after_part<'a>(group: &[&'a Series]) -> Vec<Option<&'a LoggedPass>> {
    if let [only] = group {
        return only.passes.iter().map(Some).collect();
    }
    let mut parts: BTreeMap<u64, Vec<Option<&LoggedPass>>> = BTreeMap::new();
    for (cut, series) in group.iter().enumerate() {
        for pass in &series.passes {
            parts.entry(pass.pass).or_insert_with(|| vec![None; group.len()])[cut] = Some(pass);
        }
    }
    parts.into_values().flatten().collect()
}

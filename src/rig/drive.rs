//! The loop: events in, answers out.

use super::effect::{Effect, Finding};
use super::intake::Intake;
use super::register::Register;
use super::{
    Answer, Event, Log, Machine, Observer, PassRecord, PassStart, Plan, PolicyMaker, Stamped,
};
use crate::numeric::stats;
use crate::policy::{Needs, Observation};
use crate::predict::roughness::Predictor;
use crate::predict::shape::Estimator;
use crate::signal::Layout;
use crate::{Error, Result};
use std::collections::BTreeMap;

/// A reading that would need this many times the total limit to cancel is not believed.
const IMPLAUSIBLE: f64 = 2.0;

/// What the loop keeps for one of the part's cuts.
#[derive(Default)]
struct Wall {
    estimator: Option<Estimator>,
    roughness: Option<Predictor>,
    /// Whether its tool has been predicted to leave too rough a wall.
    too_rough: bool,
    effect: Effect,
    parts: u64,
    tool_passes: u64,
    /// The latest readings of this tool, with the offset taken out.
    latest_um: Vec<f64>,
}

struct Loop<'a> {
    plan: &'a Plan,
    registers: BTreeMap<u32, Register>,
    walls: Vec<Wall>,
    intake: Intake,
    log: Log,
    /// The record of the coming pass, as far as it is known.
    coming: PassRecord,
    /// Passes with readings that the policy has not been given yet.
    unread: Vec<u64>,
    logged_features: Option<Vec<f64>>,
    /// The features of this part's roughing cuts.
    early: Vec<f64>,
    /// Why the next answer is a hold.
    doubt: Option<String>,
}

impl<'a> Loop<'a> {
    fn new(plan: &'a Plan, layout: &Layout, make: PolicyMaker) -> Result<Self> {
        let finishing = || plan.cuts.iter().filter(|cut| !cut.roughing);
        let mut registers = BTreeMap::new();
        for number in finishing().map(|cut| cut.offset_number) {
            if let std::collections::btree_map::Entry::Vacant(entry) = registers.entry(number) {
                let tolerances = finishing()
                    .filter(|cut| cut.offset_number == number)
                    .map(|cut| cut.tolerance_um);
                entry.insert(Register::new(make(stats::range(tolerances).0)?, plan.guard));
            }
        }
        let wall = |cut: &super::CutPlan| {
            let register = registers.get(&cut.offset_number).filter(|_| !cut.roughing);
            let segments =
                register.and_then(|register| register.policy.needs().estimate.or(plan.estimate));
            let estimator = segments
                .map(|segments| Estimator::new(&plan.estimator, layout, segments, plan.seed));
            let roughness = plan
                .roughness
                .as_ref()
                .filter(|_| !cut.roughing)
                .map(|settings| Predictor::new(settings, layout, cut.parameters, plan.seed));
            Ok(Wall { estimator, roughness: roughness.transpose()?, ..Wall::default() })
        };
        Ok(Self {
            plan,
            walls: plan.cuts.iter().map(wall).collect::<Result<_>>()?,
            registers,
            intake: Intake::new(plan, layout),
            log: Log::default(),
            coming: PassRecord::default(),
            unread: Vec::new(),
            logged_features: None,
            early: Vec::new(),
            doubt: None,
        })
    }

    /// The register of a cut, unless it is a roughing cut.
    fn register(&mut self, cut: usize) -> Option<&mut Register> {
        let cut = self.plan.cuts.get(cut).filter(|cut| !cut.roughing)?;
        self.registers.get_mut(&cut.offset_number)
    }

    fn tell(&mut self, cut: usize, observation: &Observation) -> Result<()> {
        self.register(cut).map_or(Ok(()), |register| register.policy.observe(observation))
    }

    fn known(&self, cut: usize) -> Result<usize> {
        let count = self.walls.len();
        let unknown =
            || Error::Fault(format!("the machine names cut {}, but the part has {count}", cut + 1));
        (cut < count).then_some(cut).ok_or_else(unknown)
    }

    fn start(
        &mut self,
        time_s: f64,
        PassStart { pass, cut, offset_um, .. }: PassStart,
    ) -> Result<()> {
        let cut = self.known(cut)?;
        let mut record =
            PassRecord { pass, cut, offset_um, time_s, ..std::mem::take(&mut self.coming) };
        record.notes.extend(self.register(cut).and_then(|register| register.start(offset_um)));
        let wall = &mut self.walls[cut];
        (wall.parts, wall.tool_passes) = (wall.parts + 1, wall.tool_passes + 1);
        (record.part, record.tool_pass) = (wall.parts, wall.tool_passes);
        self.log.passes.push(record);
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        let taken = self.intake.finish();
        for (reason, _) in taken.trouble.iter().filter(|(_, sensor)| *sensor) {
            self.log.stop(reason);
        }
        let Some(record) = self.log.passes.last_mut() else { return Ok(()) };
        let (pass, cut, offset_um) = (record.pass, record.cut, record.offset_um);
        record.notes.extend(taken.trouble.into_iter().map(|(reason, _)| reason));
        let features = self.logged_features.take().unwrap_or(taken.features);
        if self.plan.cuts[cut].roughing {
            self.early.extend(features);
            return Ok(());
        }
        let wall = &mut self.walls[cut];
        if let (Some(predictor), Some(mut samples)) = (&mut wall.roughness, taken.samples) {
            record.predicted_ra_um = predictor.predict(pass, &mut samples)?;
            let limit_um = self.plan.roughness.as_ref().and_then(|settings| settings.new_tool_um);
            wall.too_rough = record
                .predicted_ra_um
                .zip(limit_um)
                .is_some_and(|(ra_um, limit_um)| ra_um > limit_um);
        }
        let estimate_um = match (&mut wall.estimator, taken.windows) {
            (Some(estimator), Some(windows)) => {
                estimator.estimate(pass, &windows, self.plan.points)
            }
            _ => Vec::new(),
        };
        if !estimate_um.is_empty() {
            let as_cut =
                |errors_um: &[f64]| errors_um.iter().map(|error| error + offset_um).collect();
            (record.estimate_um, record.baseline_um) =
                (as_cut(&estimate_um), as_cut(&wall.latest_um));
        }
        self.tell(cut, &Observation::Cut { pass, offset_um, features, estimate_um })
    }

    /// Notes a reading. One that repeats, or names no known pass and point, is dropped.
    fn read(&mut self, pass: u64, point: usize, error_um: f64) {
        let points = self.plan.points;
        let Some(record) = self.log.find(pass).filter(|_| point < points && error_um.is_finite())
        else {
            return;
        };
        record.readings_um.resize(points.min(record.readings_um.len().max(point + 1)), None);
        if record.readings_um[point].is_none() {
            (record.readings_um[point], record.probed) = (Some(error_um), true);
            self.unread.extend(Some(pass).filter(|pass| !self.unread.contains(pass)));
        }
    }

    fn read_roughness(&mut self, pass: u64, ra_um: f64) {
        let Some(record) = self.log.find(pass).filter(|_| ra_um > 0.0 && ra_um.is_finite()) else {
            return;
        };
        record.ra_um = Some(ra_um);
        if self.walls[record.cut]
            .roughness
            .as_mut()
            .is_some_and(|predictor| predictor.learn(pass, ra_um))
        {
            record.notes.push("the predicted roughness has drifted from the measurements".into());
        }
    }

    /// Hands the readings that have come in to the checks, the estimator and the policy.
    fn digest(&mut self) -> Result<()> {
        for pass in std::mem::take(&mut self.unread) {
            let Some(record) = self.log.find(pass) else { continue };
            let (cut, offset_um, guard) = (record.cut, record.offset_um, self.plan.guard);
            let errors_um: Vec<f64> = record.readings_um.iter().flatten().copied().collect();
            record.set_errors(errors_um.clone());
            let (wall, typical_um) = (&mut self.walls[cut], stats::median(&errors_um));
            let same_tool = wall.parts - record.part < wall.tool_passes;
            let finding = (guard.check_effect && same_tool).then(|| {
                wall.effect.read(
                    record.part,
                    typical_um,
                    offset_um,
                    self.plan.cuts[cut].tolerance_um,
                )
            });
            let plausible = (typical_um - offset_um).abs() / IMPLAUSIBLE <= guard.total_limit_um;
            if let Some(estimator) = wall.estimator.as_mut().filter(|_| plausible) {
                record.readings_um.resize(self.plan.points, None);
                estimator.learn(pass, &record.readings_um, offset_um);
                let uncompensated = record
                    .readings_um
                    .iter()
                    .map(|reading| reading.unwrap_or(typical_um) - offset_um);
                wall.latest_um = uncompensated.collect();
            }
            if let (Some(Finding::Faulty(reason)), Some(register)) = (finding, self.register(cut)) {
                register.faulty.get_or_insert(reason);
            }
            if plausible {
                self.tell(cut, &Observation::Measured { pass, offset_um, errors_um })?;
            } else {
                let reason = "a reading is far beyond the total limit; check the tool, the probe, and whether offsets are in inches";
                self.log.stop(reason);
                self.doubt = Some(reason.into());
            }
        }
        Ok(())
    }

    fn change_tool(&mut self, number: u32) -> Result<()> {
        self.digest()?;
        for (wall, _) in self
            .walls
            .iter_mut()
            .zip(&self.plan.cuts)
            .filter(|(_, cut)| cut.offset_number == number)
        {
            (wall.tool_passes, wall.too_rough) = (0, false);
            wall.effect.tool_changed();
            wall.estimator.iter_mut().for_each(Estimator::forget);
        }
        self.registers.get_mut(&number).map_or(Ok(()), Register::change_tool)
    }

    fn decide(&mut self, cut: usize) -> Result<Answer> {
        self.digest()?;
        let needs = |register: &Register| register.policy.needs();
        let features = self.registers.values().map(needs).any(|Needs { features, .. }| features);
        self.intake.prepare(
            cut,
            features,
            self.walls[cut].estimator.iter().flat_map(Estimator::channels),
        );
        self.intake
            .keep(self.walls[cut].roughness.as_ref().map_or(&[], |predictor| &predictor.channels));
        if std::mem::take(&mut self.walls[cut].too_rough) {
            self.coming
                .notes
                .push("a new tool was called for, as the wall was predicted too rough".into());
            return Ok(Answer::NewTool);
        }
        if cut == 0 && self.plan.cuts[0].roughing {
            self.early.clear();
        }
        let Some(stopped) = self.register(cut).map(|register| register.stopped().cloned()) else {
            return Ok(Answer::Hold("a roughing cut is not compensated".into()));
        };
        if !self.early.is_empty() {
            self.tell(cut, &Observation::Early { features: self.early.clone() })?;
        }
        if cut + 1 == self.walls.len() {
            self.early.clear();
        }
        stopped.iter().for_each(|reason| self.log.stop(reason));
        let number = self.plan.cuts[cut].offset_number;
        let suspect = self
            .walls
            .iter()
            .zip(&self.plan.cuts)
            .any(|(wall, cut)| cut.offset_number == number && wall.effect.suspects());
        let suspect = suspect.then(|| {
            "the last correction missed; waiting for a reading to tell drift from a fault".into()
        });
        let (requested_um, answer) =
            match (stopped.or(self.doubt.take()).or(suspect), self.register(cut)) {
                (None, Some(register)) => {
                    register.decide().map(|(wanted, answer)| (Some(wanted), answer))?
                }
                (reason, _) => (None, Answer::Hold(reason.unwrap_or_default())),
            };
        self.coming.requested_um = requested_um;
        match &answer {
            Answer::Offset { total_um, .. } => self.coming.written_um = Some(*total_um),
            Answer::Hold(reason) => self.coming.hold = Some(reason.clone()),
            Answer::NewTool => self.coming.notes.push("a new tool was called for".into()),
        }
        Ok(answer)
    }

    /// Takes any event but those that end the run or need an answer.
    fn take(&mut self, Stamped { time_s, event }: Stamped) -> Result<()> {
        match event {
            Event::PassStarted(start) => self.start(time_s, start)?,
            Event::Samples(block) => self.intake.push(time_s, block),
            Event::Gap(reason) => self.intake.gap(reason),
            Event::Features(features) => self.logged_features = Some(features.to_vec()),
            Event::EarlyFeatures(features) => self.early = features.to_vec(),
            Event::PassEnded => self.end()?,
            Event::Reading { pass, point, error_um } => self.read(pass, point, error_um),
            Event::Roughness { pass, ra_um } => self.read_roughness(pass, ra_um),
            Event::ToolChanged { offset_number } => self.change_tool(offset_number)?,
            Event::OffsetSeen { offset_number, offset_um } => {
                self.registers
                    .get_mut(&offset_number)
                    .into_iter()
                    .for_each(|register| register.see(offset_um));
            }
            Event::Alarm(reason) => self.doubt = Some(reason),
            Event::Ready { .. } | Event::Idle | Event::End => {}
        }
        Ok(())
    }
}

/// Drives a machine to the end of its job.
///
/// # Errors
/// When the machine, a policy or the observer fails. A waiting machine is first told to hold.
pub fn drive(
    machine: &mut dyn Machine,
    plan: &Plan,
    make: PolicyMaker,
    observer: &mut dyn Observer,
) -> Result<Log> {
    let mut state = Loop::new(plan, machine.layout(), make)?;
    loop {
        let stamped = machine.next_event()?;
        observer.event(&stamped)?;
        match stamped.event {
            Event::Ready { cut } => {
                let answer =
                    state.known(cut).and_then(|cut| state.decide(cut)).inspect_err(|error| {
                        // The first failure is the one to report.
                        let _ = machine.answer(&Answer::Hold(error.to_string()));
                    })?;
                let mut wanted = state.intake.wanted.clone();
                observer.subscribe(
                    state.log.passes.last().map_or(1, |record| record.pass + 1),
                    &mut wanted,
                );
                machine.subscribe(&wanted);
                machine.answer(&answer)?;
                observer.answered(&answer, &state.log)?;
            }
            Event::End => break,
            _ => state.take(stamped)?,
        }
    }
    // The last readings are scored, but nothing is left to train for.
    let estimators = state.walls.iter_mut().filter_map(|wall| wall.estimator.take());
    state.log.findings = estimators.map(|estimator| estimator.findings).collect();
    state.digest()?;
    state
        .registers
        .values()
        .filter_map(Register::stopped)
        .for_each(|reason| state.log.stop(reason));
    Ok(state.log)
}

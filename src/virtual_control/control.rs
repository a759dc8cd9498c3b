//! A control whose axes, spindle and probe are the simulator.

use super::interpreter::{Interpreter, Step, Words};
use crate::link::{CONTROLLER, Mailbox, Slot, Spelling};
use crate::machine::simulated::{Shop, Simulated};
use crate::numeric::random::Random;
use crate::rig::{Answer, Event, Machine};
use crate::signal::Block;
use crate::{Error, Result};
use std::collections::{BTreeMap, VecDeque};

/// Blocks are read this far ahead of the motion.
const LOOK_AHEAD: usize = 3;

/// What a virtual control can be made to do wrong.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Link faults")]
pub struct Troubles {
    /// Delay each reply
    #[arg(long, value_name = "MS", default_value_t = 0)]
    pub latency_ms: u16,
    /// Send each reply in two pieces
    #[arg(long)]
    pub split_frames: bool,
    /// The chance that a request is carried out and the connection then dropped
    #[arg(long, value_name = "CHANCE", default_value_t = 0.0)]
    pub drop: f64,
    /// The chance that a request is carried out and never answered
    #[arg(long, value_name = "CHANCE", default_value_t = 0.0)]
    pub silence: f64,
    /// The chance that a write is refused
    #[arg(long, value_name = "CHANCE", default_value_t = 0.0)]
    pub refuse_writes: f64,
    /// Raise an alarm from the end of this pass to the start of the next
    #[arg(long, value_name = "PASS")]
    pub alarm_after: Option<u64>,
}

/// Takes the DAQ's samples with the time of the first.
pub type Samples = Box<dyn FnMut(f64, &[Vec<f32>]) + Send>;

/// The state of one virtual control.
pub struct VirtualControl {
    /// How it spells offsets.
    pub spelling: Spelling,
    /// Whether it has offset memory A instead.
    pub memory_a: bool,
    /// What it does wrong.
    pub troubles: Troubles,
    /// The common variables that are not vacant.
    pub variables: BTreeMap<i32, f64>,
    /// The radius wear of each register, in increments.
    pub wear: BTreeMap<u32, i64>,
    /// Each write that a client has sent: its command, its first number and its selector.
    pub writes: std::collections::BTreeSet<(u16, i32, i32)>,
    /// Why the program stopped, if it raised an alarm.
    pub alarm: Option<String>,
    /// Whether the program is running.
    pub running: bool,
    /// Whether it stands at its start until a rig has armed.
    pub awaits_owner: bool,
    /// Where the DAQ's samples go.
    pub samples: Option<Samples>,
    /// A file to which readings are appended that come too late for the probing cycle.
    pub gauge: Option<std::fs::File>,
    /// The simulator.
    pub simulated: Simulated,
    pub(super) channels: [f32; CONTROLLER],
    pub(super) random: Random,
    pub(super) period_s: f64,
    mailbox: Mailbox,
    registers: Vec<u32>,
    interpreter: Interpreter,
    /// Blocks read and not yet done, each with the offset in force when it was read.
    ahead: VecDeque<(Words, Option<f64>)>,
    compensated: Option<u32>,
    steps: u64,
    timer_s: f64,
    /// While it cuts: its own time less the simulator's.
    cutting: Option<f64>,
    readings_um: VecDeque<f64>,
    /// Changes that the simulator's operator makes at the next stop, and the offsets that it last knew.
    new_tools: Vec<u32>,
    edits: Vec<(u32, f64)>,
    known_um: BTreeMap<u32, f64>,
}

impl VirtualControl {
    /// A control at the start of `programs`, the first of which is the part program.
    pub fn new(
        shop: Shop,
        seed: u64,
        programs: &str,
        mailbox: Mailbox,
        spelling: Spelling,
    ) -> Result<Self> {
        let (registers, period_s) = (
            shop.jobs.iter().map(|job| job.offset_number).collect(),
            1.0 / shop.sensors.controller_rate_hz,
        );
        let (
            troubles,
            variables,
            wear,
            writes,
            alarm,
            samples,
            gauge,
            channels,
            ahead,
            readings_um,
            new_tools,
            edits,
        ) = Default::default();
        let (simulated, random, interpreter) =
            (Simulated::new(shop, seed), Random::new(seed, "link", 0), Interpreter::new(programs));
        let mut control = Self {
            spelling,
            memory_a: false,
            troubles,
            variables,
            wear,
            writes,
            alarm,
            running: true,
            awaits_owner: false,
            samples,
            gauge,
            simulated,
            channels,
            random,
            period_s,
            mailbox,
            registers,
            interpreter,
            ahead,
            compensated: None,
            steps: 0,
            timer_s: 0.0,
            cutting: None,
            readings_um,
            new_tools,
            edits,
            known_um: BTreeMap::new(),
        };
        control.simulated.subscribe(&vec![true; control.simulated.layout().names().count()]);
        control.follow().map(|_| control)
    }

    fn time_s(&self) -> f64 {
        self.steps as f64 * self.period_s
    }

    pub(super) fn slot(&self, slot: Slot) -> f64 {
        self.variables.get(&self.mailbox.number(slot)).copied().unwrap_or(0.0)
    }

    pub(super) fn set(&mut self, number: i32, value: Option<f64>) {
        self.variables.remove(&number);
        self.variables.extend(value.map(|value| (number, value)));
    }

    /// Follows the simulator to its next poll of the control, and says so, or else to its next wait.
    fn follow(&mut self) -> Result<bool> {
        let (now_s, begun) = (self.time_s(), self.simulated.passes_begun());
        loop {
            let stamped = self.simulated.next_event()?;
            match stamped.event {
                Event::PassStarted(_) => self.cutting = Some(now_s - stamped.time_s),
                Event::Samples(Block::Controller(values)) => {
                    self.channels.copy_from_slice(values);
                    return Ok(true);
                }
                Event::Samples(Block::Daq(samples)) => self
                    .samples
                    .iter_mut()
                    .for_each(|send| send(stamped.time_s + self.cutting.unwrap_or(0.0), samples)),
                Event::Reading { pass, error_um, .. } if pass == begun => {
                    self.readings_um.push_back(error_um)
                }
                Event::Reading { pass, error_um, .. } => self.gauge.iter_mut().for_each(|file| {
                    _ = std::io::Write::write_all(file, format!("{pass},{error_um}\n").as_bytes())
                }),
                Event::ToolChanged { offset_number } => {
                    self.known_um.remove(&offset_number);
                    self.new_tools.push(offset_number);
                }
                Event::OffsetSeen { offset_number, offset_um } => self.edits.push((
                    offset_number,
                    offset_um - self.known_um.insert(offset_number, offset_um).unwrap_or(0.0),
                )),
                Event::Ready { .. } | Event::End => {
                    self.cutting = None;
                    return Ok(false);
                }
                _ => {}
            }
        }
    }

    /// Does what an operator does at a stop: fits new tools, zeroes their wear and says so.
    fn operate(&mut self) {
        for register in std::mem::take(&mut self.new_tools) {
            self.wear.remove(&register);
            for cut in (0..self.registers.len()).filter(|&cut| self.registers[cut] == register) {
                *self
                    .variables
                    .entry(self.mailbox.number(Slot::Tools) + cut as i32)
                    .or_default() += 1.0;
            }
        }
        self.edits.drain(..).for_each(|(register, by_um)| {
            *self.wear.entry(register).or_default() += self.spelling.of_wall(by_um)
        });
    }

    /// Carries out a block, and says whether it takes time.
    fn perform(&mut self, words: &Words, offset_um: Option<f64>) -> Result<bool> {
        let mm = self.spelling.unit_um() / 1e3;
        self.channels[0] = words.get('S').map_or(self.channels[0], |rpm| rpm as f32)
            * f32::from(!words.has('M', 5));
        if let Some(total_um) = offset_um.filter(|_| words.has('G', 1)) {
            self.readings_um.clear();
            self.known_um.insert(
                self.registers[(self.slot(Slot::Cut) as usize).clamp(1, self.registers.len()) - 1],
                total_um,
            );
            self.simulated.answer(&Answer::Offset {
                total_um,
                probe: self.slot(Slot::Probe) == 1.0
                    && self.slot(Slot::Answered) == self.slot(Slot::Ready),
            })?;
            return self.follow();
        }
        if words.has('G', 65) && words.has('P', 9811) {
            let reading = self
                .readings_um
                .pop_front()
                .map(|error_um| error_um / 1e3 / mm * f64::from(self.channels[4].signum()));
            self.set(141, reading);
            self.set(149, Some(reading.is_none().into()));
        } else if words.has('G', 65) && !words.has('P', 9810) {
            return Err(Error::Fault("a program that was called is missing".into()));
        } else if words.has('M', 0) {
            self.simulated.answer(&Answer::NewTool)?;
            self.follow()?;
        }
        (words.has('M', 0) || words.has('M', 1)).then(|| self.operate());
        self.running &= !words.has('M', 30);
        let moves = words.has('G', 0) || words.has('G', 1);
        for (axis, position) in ['X', 'Y', 'Z']
            .into_iter()
            .enumerate()
            .filter_map(|(axis, letter)| Some((axis, words.get(letter).filter(|_| moves)?)))
        {
            (self.channels[2], self.channels[3 + axis]) = (0.0, (position * mm) as f32);
        }
        Ok(moves || words.has('G', 4))
    }

    /// Reads one block. What sets an offset or a mode acts at once, as on a control that looks ahead.
    fn read(&mut self) -> Result<(), String> {
        let (variables, wear, spelling, timer_ms) =
            (&self.variables, &self.wear, self.spelling, 1e3 * (self.time_s() - self.timer_s));
        let first_wear = if spelling.memory_c { 12_000 } else { 10_000 };
        let shared = |number: i32| match number {
            3001 => Some(timer_ms),
            4006 => Some(if spelling.inch { 20.0 } else { 21.0 }),
            _ if (1..1000).contains(&(number - first_wear)) => Some(
                spelling.value(wear.get(&((number - first_wear) as u32)).copied().unwrap_or(0)),
            ),
            _ => variables.get(&number).copied(),
        };
        match self.interpreter.next(&shared)? {
            Step::Nothing => {}
            Step::Set(3000, number) => {
                return Err(format!("the program raised macro alarm {}", number.unwrap_or(0.0)));
            }
            Step::Set(3001, _) => self.timer_s = self.time_s(),
            Step::Set(number, value) => self.set(number, value),
            Step::Block(words) if words.has('G', 10) => {
                let sets = words
                    .get('P')
                    .zip(words.get('R'))
                    .filter(|_| words.has('L', if spelling.memory_c { 13 } else { 11 }));
                let (register, value) =
                    sets.ok_or("G10 names a field that is not the radius wear")?;
                self.wear.insert(register as u32, spelling.increments(value));
            }
            Step::Block(words) => {
                self.compensated = words
                    .get('D')
                    .map(|register| register as u32)
                    .or(self.compensated)
                    .filter(|_| !words.has('G', 40));
                self.ahead.push_back((
                    words,
                    self.compensated.map(|register| {
                        spelling.wall_um(self.wear.get(&register).copied().unwrap_or(0))
                    }),
                ));
            }
        }
        Ok(())
    }

    fn advance(&mut self) -> Result<(), String> {
        if self.cutting.is_some() && self.follow().map_err(|error| error.to_string())? {
            return Ok(());
        }
        for _ in 0..10_000 {
            let barrier = |(words, _): &(Words, _)| {
                words.has('G', 53)
                    || words.has('G', 65)
                    || [0, 1, 30].iter().any(|&code| words.has('M', code))
            };
            if self.ahead.len() <= LOOK_AHEAD && !self.ahead.back().is_some_and(barrier) {
                self.read()?;
            } else if let Some((words, offset_um)) = self.ahead.pop_front()
                && (self.perform(&words, offset_um).map_err(|error| error.to_string())?
                    || !self.running)
            {
                break;
            }
        }
        Ok(())
    }

    /// Lets one polling period go by.
    pub fn step(&mut self) {
        self.awaits_owner &= self.slot(Slot::Owner) == 0.0;
        self.steps += 1;
        if self.running
            && !self.awaits_owner
            && let Err(alarm) = self.advance()
        {
            (self.alarm, self.running) = (Some(alarm), false);
        }
    }
}

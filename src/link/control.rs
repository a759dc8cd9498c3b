//! What the rig reads from a control. Writing is the business of [`super::Writer`] alone.

use super::focas::codec::{self, RADIUS_WEAR, Reply, Request, command::*};
use super::focas::{Client, Library, Transport};
use super::{Mailbox, Settings, Slot, Spelling, VARIABLES};
use crate::{Error, Result};
use serde::Serialize;

/// The number of channels in a sample: speed, load and feed, then position, load and current of X, Y and Z.
pub const CONTROLLER: usize = 12;

/// What a control says of itself.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Identity {
    /// Its type, kind, series and version.
    pub control: String,
    /// The axes in use.
    pub axes: Vec<String>,
    /// Its offset memory: A, B or C.
    pub offset_memory: Option<char>,
    /// Whether it works in inches.
    pub inch: Option<bool>,
    /// Whether its radius offsets hold a diameter.
    pub diameter: Option<bool>,
    /// How it spells offsets, if all of that is known and agrees.
    pub spelling: Option<Spelling>,
    /// What stands in the way of arming.
    pub problems: Vec<String>,
}

/// One poll.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    /// The channels in millimetres; NaN where the control gave none.
    pub channels: [f32; CONTROLLER],
    /// Whether there is an alarm or an emergency stop.
    pub alarm: bool,
    /// Whether a program is running or held.
    pub running: bool,
    /// The mailbox.
    pub variables: Vec<Option<f64>>,
}

impl Sample {
    /// A counter or a flag of the mailbox, so many after its slot. A vacant one is 0.
    pub fn count(&self, slot: Slot, after: usize) -> i64 {
        self.variables
            .get(slot as usize + after)
            .copied()
            .flatten()
            .map_or(0, |value| value.round() as i64)
    }
}

/// A control that has been identified.
pub struct Control {
    transport: Box<dyn Transport>,
    /// Its mailbox.
    pub mailbox: Mailbox,
    /// What it said of itself.
    pub identity: Identity,
    /// How often it has been polled, answered or not.
    pub polls: u64,
}

/// Fails with the control's reason.
pub(super) fn granted(reply: Reply, what: impl std::fmt::Display) -> Result<Vec<u8>> {
    reply.map_err(|code| {
        Error::Fault(format!("the control refused {what}: {}", codec::explain(code)))
    })
}

impl Control {
    /// Connects by the native client or by FANUC's library, whichever the settings say.
    pub fn connect(
        settings: &Settings,
        tap: Option<std::sync::mpsc::Sender<String>>,
    ) -> Result<Self> {
        settings.check()?;
        let mut client = Client::new(settings);
        client.tap = tap;
        match &settings.library {
            Some(path) => Self::over(Box::new(Library::load(settings, path)?), settings.mailbox),
            None => Self::over(Box::new(client), settings.mailbox),
        }
    }

    /// Identifies the control behind any transport. What it will not tell is listed, and stops nothing.
    pub fn over(mut transport: Box<dyn Transport>, mailbox: Mailbox) -> Result<Self> {
        const PARAMETERS: [i32; 3] = [0, 5004, 5042];
        let first = [
            Request::new(SYSTEM, &[]),
            Request::new(AXIS_NAMES, &[0]),
            Request::new(OFFSET_MEMORY, &[]),
            Request::new(READ_OFFSETS, &[1, 1, RADIUS_WEAR]),
        ];
        let replies = transport.exchange(
            &[&first[..], &PARAMETERS.map(|number| Request::new(PARAMETER, &[number, number, 0]))]
                .concat(),
        )?;
        let (data, mut problems) =
            (|index: usize| replies[index].as_deref().unwrap_or_default(), Vec::new());
        let text = |bytes: &[u8]| {
            bytes
                .iter()
                .take_while(|&&byte| byte != 0)
                .map(|&byte| char::from(byte))
                .filter(|c| !c.is_control())
                .collect::<String>()
        };
        let [unit, meaning, increment] = [0, 1, 2].map(|index| {
            let bits = codec::long(data(4 + index), 8);
            problems.extend(
                bits.is_none().then(|| format!("parameter {} cannot be read", PARAMETERS[index])),
            );
            bits
        });
        let (inch, diameter) = (unit.map(|bits| bits & 4 != 0), meaning.map(|bits| bits & 4 != 0));
        let offset_memory = codec::word(data(2), 4)
            .and_then(|memory| ['A', 'B', 'C'].get(usize::from(memory)).copied());
        problems.extend(matches!(offset_memory, None | Some('A')).then(|| {
            "offset memory B or C is needed; in A a write replaces the tool's whole radius".into()
        }));
        let decimals = increment
            .zip(inch)
            .and_then(|(bits, inch)| Spelling::decimals_of(bits, inch))
            .filter(|&decimals| codec::word(data(3), 6) == Some(decimals as u16));
        problems.extend((decimals.is_none() && increment.and(unit).is_some()).then(|| {
            "the decimals of an offset do not agree with parameter 5042 and the unit".into()
        }));
        let spelling = (|| {
            Some(Spelling {
                inch: inch?,
                diameter: diameter?,
                decimals: decimals?,
                memory_c: offset_memory? == 'C',
            })
        })()
        .filter(|_| problems.is_empty());
        let control = [4..6, 6..8, 8..12, 12..16]
            .map(|field| text(data(0).get(field).unwrap_or_default()).trim().to_string())
            .join(" ");
        let identity = Identity {
            control,
            axes: data(1).chunks(4).map(text).collect(),
            offset_memory,
            inch,
            diameter,
            spelling,
            problems,
        };
        Ok(Self { transport, mailbox, identity, polls: 0 })
    }

    /// How it spells offsets.
    ///
    /// # Errors
    /// If that is not certain.
    pub fn spelling(&self) -> Result<Spelling> {
        self.identity.spelling.ok_or_else(|| {
            Error::Fault(format!(
                "this control cannot be compensated: {}",
                self.identity.problems.join("; ")
            ))
        })
    }

    pub(super) fn ask(&mut self, request: Request) -> Result<Reply> {
        Ok(self.transport.exchange(&[request])?.swap_remove(0))
    }

    /// Reads the status, the channels and the mailbox in one frame.
    pub fn sample(&mut self) -> Result<Sample> {
        self.polls += 1;
        let range = [self.mailbox.0, self.mailbox.0 + VARIABLES - 1];
        let asked: [(u16, &[i32]); 9] = [
            (STATUS, &[]),
            (ALARMS, &[]),
            (SPEED, &[]),
            (SPINDLE, &[4, -1]),
            (FEED, &[]),
            (POSITION, &[4, -1]),
            (SERVO, &[1]),
            (SERVO, &[3]),
            (READ_MACROS, &range),
        ];
        let replies = self
            .transport
            .exchange(&asked.map(|(command, arguments)| Request::new(command, arguments)))?;
        let (data, mm) = (
            |index: usize| replies[index].as_deref().unwrap_or_default(),
            if self.identity.inch == Some(true) { 25.4 } else { 1.0 },
        );
        let channel = |channel: usize| {
            let axis =
                || self.identity.axes.iter().position(|name| name == ["X", "Y", "Z"][channel % 3]);
            let value = if channel < 3 {
                codec::real_at(data(2 + channel), 0)
            } else {
                codec::real_at(data(4 + channel / 3), axis()?)
            }?;
            Some(match channel {
                2..6 => value * mm,
                6..9 => value.abs(),
                _ => value,
            })
        };
        let status = |field: usize| codec::word(data(0), 2 * field);
        Ok(Sample {
            channels: std::array::from_fn(|index| {
                channel(index).map_or(f32::NAN, |value| value as f32)
            }),
            // A status that cannot be read counts as an alarm. A low battery does not.
            alarm: status(4).is_none_or(|stop| stop == 1)
                || status(5) == Some(1)
                || codec::long(data(1), 0).is_some_and(|classes| classes != 0),
            running: status(1).is_none_or(|run| run != 0),
            variables: (0..data(8).len() / 8).map(|index| codec::real_at(data(8), index)).collect(),
        })
    }

    /// One variable of the mailbox.
    pub fn variable(&mut self, slot: Slot) -> Result<Option<f64>> {
        let number = self.mailbox.number(slot);
        Ok(codec::real_at(
            &granted(
                self.ask(Request::new(READ_MACROS, &[number, number]))?,
                format_args!("to read #{number}"),
            )?,
            0,
        ))
    }

    /// A register's radius wear, in increments.
    pub fn wear(&mut self, register: u32) -> Result<i64> {
        let (number, spelling) = (register as i32, self.spelling()?);
        let data = granted(
            self.ask(Request::new(READ_OFFSETS, &[number, number, RADIUS_WEAR]))?,
            format_args!("to read offset {register}"),
        )?;
        let value = codec::real_at(&data, 0)
            .filter(|_| codec::word(&data, 6) == Some(spelling.decimals as u16));
        value
            .map(|value| spelling.increments(value))
            .ok_or(Error::Fault("the control's unit or increment has changed".into()))
    }
}

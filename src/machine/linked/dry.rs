//! A control cuts air while the simulator makes the signals and readings of the offset in force.

use crate::machine::simulated::Simulated;
use crate::rig::{Answer, Event, Machine, Stamped};
use crate::signal::Layout;
use crate::{Error, Result};

/// The control's passes and offsets, with the simulator's samples and readings.
pub struct DryRun<'a> {
    control: &'a mut dyn Machine,
    /// The simulator. Its tools must last the run, as it cannot change the control's.
    pub simulated: Simulated,
    /// While the simulator speaks: the control's number for its pass.
    pass: Option<u64>,
    probe: bool,
}

impl<'a> DryRun<'a> {
    /// Joins the two.
    pub fn new(control: &'a mut dyn Machine, mut simulated: Simulated) -> Result<Self> {
        while !matches!(simulated.next_event()?.event, Event::Ready { .. }) {}
        Ok(Self { control, simulated, pass: None, probe: false })
    }
}

impl Machine for DryRun<'_> {
    fn layout(&self) -> &Layout {
        self.simulated.layout()
    }

    fn subscribe(&mut self, wanted: &[bool]) {
        self.simulated.subscribe(wanted);
    }

    fn next_event(&mut self) -> Result<Stamped<'_>> {
        let nothing = |time_s| Stamped { time_s, event: Event::Idle };
        if let Some(pass) = self.pass {
            let behind = pass - self.simulated.passes_begun();
            let Stamped { time_s, event } = self.simulated.next_event()?;
            self.pass.take_if(|_| matches!(event, Event::Ready { .. } | Event::End));
            return Ok(match event {
                Event::Reading { pass, point, error_um } => Stamped {
                    time_s,
                    event: Event::Reading { pass: pass + behind, point, error_um },
                },
                Event::Samples(_) | Event::PassEnded => Stamped { time_s, event },
                _ => nothing(time_s),
            });
        }
        let stamped = self.control.next_event()?;
        match stamped.event {
            Event::PassStarted(start) => {
                let begun = self
                    .simulated
                    .answer(&Answer::Offset { total_um: start.offset_um, probe: self.probe });
                begun.map_err(|_| {
                    Error::Fault("the program cuts more passes than the scenario has".into())
                })?;
                self.pass = Some(start.pass);
                Ok(stamped)
            }
            Event::Samples(_) | Event::Gap(_) | Event::PassEnded | Event::Reading { .. } => {
                Ok(nothing(stamped.time_s))
            }
            _ => Ok(stamped),
        }
    }

    fn answer(&mut self, answer: &Answer) -> Result<()> {
        self.probe = matches!(answer, Answer::Offset { probe: true, .. });
        self.control.answer(answer)
    }
}

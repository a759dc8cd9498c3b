//! Onlookers of the loop.

use super::{Answer, Log, Stamped};
use crate::Result;

/// Looks on, to show or to record a run. It cannot change any result.
pub trait Observer {
    /// Flags further channels that it wants to see in the next pass, which has this number.
    fn subscribe(&mut self, _pass: u64, _wanted: &mut [bool]) {}

    /// Sees each event before the loop does.
    fn event(&mut self, _event: &Stamped) -> Result<()> {
        Ok(())
    }

    /// Sees each answer, and the log so far.
    fn answered(&mut self, _answer: &Answer, _log: &Log) -> Result<()> {
        Ok(())
    }
}

impl Observer for () {}

impl<O: Observer> Observer for Option<O> {
    fn subscribe(&mut self, pass: u64, wanted: &mut [bool]) {
        self.iter_mut().for_each(|observer| observer.subscribe(pass, wanted));
    }

    fn event(&mut self, event: &Stamped) -> Result<()> {
        self.iter_mut().try_for_each(|observer| observer.event(event))
    }

    fn answered(&mut self, answer: &Answer, log: &Log) -> Result<()> {
        self.iter_mut().try_for_each(|observer| observer.answered(answer, log))
    }
}

impl<A: Observer, B: Observer> Observer for (A, B) {
    fn subscribe(&mut self, pass: u64, wanted: &mut [bool]) {
        self.0.subscribe(pass, wanted);
        self.1.subscribe(pass, wanted);
    }

    fn event(&mut self, event: &Stamped) -> Result<()> {
        self.0.event(event).and_then(|()| self.1.event(event))
    }

    fn answered(&mut self, answer: &Answer, log: &Log) -> Result<()> {
        self.0.answered(answer, log).and_then(|()| self.1.answered(answer, log))
    }
}

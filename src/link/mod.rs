//! The protocols, clocks, offset conversion and journal that stand between the loop and a machine.
//!
//! None of this has met a real control or DAQ. It is tested against stand-ins.

mod agent;
mod clock;
mod control;
mod daq;
mod daqmx;
pub mod focas;
mod gauge;
mod journal;
mod mailbox;
mod settings;
mod spelling;
mod writer;

pub use agent::Agent;
pub use clock::{Aligner, Clock};
pub use control::{CONTROLLER, Control, Identity, Sample};
pub use daq::{Chunk, Daq, StreamHeader};
pub use gauge::Gauge;
pub use journal::{Entry, Journal, Standing};
pub use mailbox::{CUTS_MAX, Mailbox, Slot, VARIABLES};
pub use settings::{DaqSettings, Settings};
pub use spelling::Spelling;
pub use writer::Writer;

//! A policy of your own, through the library: half of each measured error is taken out.
//!
//! `cargo run --release --example policy`

use millrig::policy::{Decision, Observation, Policy};
use millrig::scenario::Source;
use millrig::study::Run;

#[derive(Default)]
struct Halving {
    wanted_um: f64,
}

impl Policy for Halving {
    fn observe(&mut self, observation: &Observation) -> millrig::Result<()> {
        match observation {
            Observation::Measured { offset_um, errors_um, .. } => {
                self.wanted_um =
                    offset_um - 0.5 * errors_um.iter().sum::<f64>() / errors_um.len() as f64;
            }
            Observation::ToolChange => self.wanted_um = 0.0,
            _ => {}
        }
        Ok(())
    }

    fn decide(&mut self, _in_force_um: f64) -> millrig::Result<Decision> {
        Ok(Decision::offset(self.wanted_um))
    }
}

fn main() -> millrig::Result<()> {
    let scenario = Source::open("shape-c45")?.resolve(1)?;
    let run =
        Run::simulate_with(scenario, &|_tolerance_um| Ok(Box::new(Halving::default())), &mut ())?;
    println!("{:?}, with an RMS error of {:.1} µm", run.judged.verdict, run.judged.summary.rms_um);
    Ok(())
}

//! Times each job beside its peer, on one thread, and prints the ratios.
//!
//! `cargo bench -- WORD` runs the groups whose name contains `WORD`.

mod harness;
mod simulator;
mod stack;

fn main() {
    let mut bench = harness::Bench::from_arguments();
    simulator::measure(&mut bench);
    stack::measure(&mut bench);
}

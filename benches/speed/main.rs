//! Times each job beside its peer, on one thread, and prints the ratios.
//!
//! `cargo bench --bench speed -- WORD` runs the groups whose name contains `WORD`. The group
//! `accuracy` needs the reference data, and runs only when named.

mod accuracy;
mod files;
mod harness;
mod jobs;
#[path = "../../tests/it/shared.rs"]
mod shared;
mod simulator;
mod stack;

fn main() {
    let mut bench = harness::Bench::from_arguments();
    simulator::measure(&mut bench);
    stack::measure(&mut bench);
    files::measure(&mut bench);
    jobs::measure(&mut bench);
    accuracy::measure(&bench);
}

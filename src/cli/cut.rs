//! `millrig cut`

use super::common::{Common, Outcome};
use super::out::{Out, Results};
use super::scenario::OneCut;
use crate::process::{Row, SteadyCut};
use crate::report::tables::numbers;
use crate::{Result, report};

/// Solve one steady, noise-free cut with a sharp tool
#[derive(clap::Args)]
#[command(after_help = "Example:\n  millrig cut shape-c45 --set cut.axial_depth_mm=6")]
pub(super) struct Arguments {
    #[command(flatten)]
    cut: OneCut,
    /// Divide the step and the slices by this, to see that the figures do not move
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=4))]
    refine: u8,
    #[command(flatten)]
    out: Out,
}

const COLUMNS: [&str; 8] = [
    "x_force_n",
    "y_force_n",
    "z_force_n",
    "torque_nm",
    "x_acceleration_m_s2",
    "y_acceleration_m_s2",
    "x_mm",
    "y_mm",
];

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        let cut = SteadyCut::solve(&self.cut.setup()?, self.refine.into());
        let rows: Vec<(usize, &Row)> = cut.trace.iter().enumerate().collect();
        let mut table = vec![numbers("angle_deg", &rows, |row| {
            cut.start_rad.to_degrees() + 360.0 * row.0 as f64 / rows.len() as f64
        })];
        table.extend(
            COLUMNS
                .iter()
                .enumerate()
                .map(|(column, name)| numbers(name, &rows, |row| row.1[column].into())),
        );
        let document = report::physics::cut(&self.cut.named.scenario, &cut);
        self.out.deliver(
            common,
            Results { document, json: serde_json::json!(cut), table: Some(("revolution", table)) },
        )?;
        Ok(Outcome::Passed)
    }
}

//! `millrig init`

use super::common::{Common, Outcome, note, positive};
use crate::Result;
use crate::formats::Output;
use crate::scenario::{Source, preset_names};
use std::path::PathBuf;

/// For each material: cutting speed in m/min, feed over diameter, tool life in minutes, and the
/// diameter above which the machine, not the tool, limits how heavy a cut stays calm.
const USUAL: [(&str, f64, f64, f64, f64); 3] = [
    ("al", 400.0, 0.007, 120.0, 10.0),
    ("ti", 60.0, 0.004, 20.0, 10.0),
    ("die", 90.0, 0.003, 20.0, 5.0),
];
const STEEL: (&str, f64, f64, f64, f64) = ("", 180.0, 0.005, 30.0, 10.0);

/// Write a short scenario to start from
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  millrig init job.yaml --diameter-mm 12 --flutes 3 --material al7075 --tolerance-um 15"
)]
pub(super) struct Arguments {
    /// The file to write [default: print it]
    file: Option<PathBuf>,
    /// The same
    #[arg(long, value_name = "PATH", conflicts_with = "file", hide = true)]
    out: Option<PathBuf>,
    /// The tool's diameter
    #[arg(long, default_value_t = 12.0, value_parser = positive)]
    diameter_mm: f64,
    /// Its teeth
    #[arg(long, default_value_t = 3)]
    flutes: u8,
    /// The work material
    #[arg(long, default_value = "c45", ignore_case = true, value_parser = clap::builder::PossibleValuesParser::new(preset_names("material")))]
    material: String,
    /// Walls must lie within plus or minus this
    #[arg(long, default_value_t = 20.0, value_parser = positive)]
    tolerance_um: f64,
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        let Self { diameter_mm, flutes, tolerance_um, .. } = self;
        let material = self.material.to_lowercase();
        let (_, speed_m_min, feed, life_min, calm_mm) =
            USUAL.into_iter().find(|usual| material.starts_with(usual.0)).unwrap_or(STEEL);
        let rpm =
            (speed_m_min * 1e3 / std::f64::consts::PI / diameter_mm / 100.0).ceil().min(600.0)
                * 100.0;
        let light_mm = diameter_mm.min(calm_mm);
        let [feed_mm, depth_mm, width_mm] = [feed * diameter_mm, 0.15 * light_mm, 0.04 * light_mm]
            .map(|mm| (mm * 1e4).round() / 1e4);
        let text = format!(
            "# Every key is described by `millrig schema`. Try: millrig run THIS_FILE --out report.html
version: 1
description: Finishing {material} with a {diameter_mm} mm end mill.
passes: 100                # parts in one run
tolerance_um: {tolerance_um:<12} # plus or minus
tool: {{diameter_mm: {diameter_mm}, flutes: {flutes}, helix_deg: 35, runout_um: 2}}
material: {material:<16} # typical values; `millrig calibrate forces` fits yours
modes: vmc-40              # a typical machine; `millrig calibrate modes` fits yours
cut:                       # a guess: put in your own
  direction: down
  spindle_rpm: {rpm}
  feed_per_tooth_mm: {feed_mm}
  axial_depth_mm: {depth_mm}
  radial_depth_mm: {width_mm}
  length_mm: 100
wear: {{life_min: {life_min}}}       # `millrig calibrate drift` fits wear, heat and noise to a probe log
thermal: {{drift_um: 15}}
probe: {{interval: 1, noise_um: 1}}
policy: fusion
checks: {{startup_passes: 2, in_tolerance: 0.99}}
"
        );
        Source::parse("the new scenario", &text)?;
        match self.file.or(self.out) {
            Some(path) => Output::create(&path, common.force)?
                .finish(&text)
                .map(|()| note(format_args!("Wrote {}", path.display()))),
            None => common.show(&serde_json::json!({ "scenario": text }), || &text),
        }?;
        Ok(Outcome::Passed)
    }
}

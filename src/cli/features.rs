//! `millrig features`

use super::common::{Common, Outcome};
use super::out::Out;
use super::terminal::Terminal;
use super::values::positive;
use crate::Result;
use crate::api::{self, FeaturesRequest, Spindle};
use std::path::PathBuf;

/// Take both papers' features of a recording, window by window
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
        millrig features cut.tdms --window-s 0.1 --rpm 4100 --flutes 2 --out features.csv")]
pub(super) struct Arguments {
    /// A recording, of any length
    file: PathBuf,
    /// The length of a window; an incomplete last one is left out [default: the whole recording]
    #[arg(long, value_name = "S", value_parser = positive)]
    window_s: Option<f64>,
    /// The sample rate, for a file that gives none or has uneven time stamps
    #[arg(long, value_name = "R", value_parser = positive)]
    rate_hz: Option<f64>,
    /// The spindle's set speed, to find the true one and add band energies at its orders and a chatter index
    #[arg(long, value_parser = positive, requires = "flutes")]
    rpm: Option<f64>,
    /// The tool's teeth
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..), requires = "rpm")]
    flutes: Option<u8>,
    #[command(flatten)]
    out: Out,
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        let request = FeaturesRequest {
            file: self.file,
            window_s: self.window_s,
            rate_hz: self.rate_hz,
            spindle: self.rpm.zip(self.flutes).map(|(rpm, flutes)| Spindle { rpm, flutes }),
        };
        let result = api::features(&request, &Terminal::checking(|| self.out.check(common)))?;
        self.out.deliver(common, &result)
    }
}

//! `millrig calibrate`

use super::common::{Common, Outcome};
use super::log::Columns;
use super::out::Out;
use super::terminal::Terminal;
use super::values::{one_of, positive};
use crate::Result;
use crate::api::{
    self, CalibrateRequest, CutsRequest, Destination, DriftRequest, Feeds, ForcesRequest,
    HammerChannels, ModesRequest, ResponseAxis,
};
use crate::formats::ResponseKind;
use std::path::PathBuf;

/// Fit scenario keys to your own measurements
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
        millrig calibrate drift probe.csv --scenario job.yaml --out drift.yaml")]
pub(super) struct Arguments {
    #[command(subcommand)]
    form: Form,
    /// Write the fragment to this .yaml file with its report beside it, or all into a folder
    #[arg(long, value_name = "PATH", global = true)]
    out: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Form {
    Forces(Forces),
    Modes(Modes),
    Cuts(Cuts),
    Drift(Box<Drift>),
}

/// Cutting coefficients, from force recordings of one tool at several feeds
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
        millrig calibrate forces a.csv b.csv c.csv --feed-mm-min 300,600,900 \
        --scenario slot.yaml --out material.yaml")]
struct Forces {
    /// One recording for each cut
    #[arg(required = true, num_args = 2..)]
    recordings: Vec<PathBuf>,
    /// A scenario that gives the test's tool and cut
    #[arg(long)]
    scenario: String,
    /// Change one key of that scenario; may be repeated
    #[arg(long, value_name = "KEY.PATH=VALUE")]
    set: Vec<String>,
    /// The table's feed in each recording
    #[arg(
        long,
        value_name = "A,B,..",
        value_delimiter = ',',
        required_unless_present = "feed_per_tooth_mm",
        conflicts_with = "feed_per_tooth_mm"
    )]
    feed_mm_min: Vec<f64>,
    /// Or the feed for each tooth
    #[arg(long, value_name = "A,B,..", value_delimiter = ',')]
    feed_per_tooth_mm: Vec<f64>,
    /// The depth of each recording's cut [default: the scenario's]
    #[arg(long, value_name = "A,B,..", value_delimiter = ',')]
    axial_depth_mm: Vec<f64>,
    /// The width of each [default: the scenario's]
    #[arg(long, value_name = "A,B,..", value_delimiter = ',')]
    radial_depth_mm: Vec<f64>,
    /// The spindle's speed in each [default: the scenario's]
    #[arg(long, alias = "rpm", value_name = "A,B,..", value_delimiter = ',')]
    spindle_rpm: Vec<f64>,
    /// The sample rate, for files that give none
    #[arg(long, value_name = "R", value_parser = positive)]
    rate_hz: Option<f64>,
}

/// Modes, from a tap test at the tool's tip: its frequency response, or its raw records
#[derive(clap::Args)]
#[command(after_help = "Example:\n  millrig calibrate modes x.uff y.uff --out modes.yaml")]
struct Modes {
    /// The files: x and then y, unless they name their direction; with --axis, any number of raw records
    #[arg(required = true)]
    responses: Vec<PathBuf>,
    /// The axis of a single response
    #[arg(long, value_parser = one_of::<ResponseAxis>(&["x", "y", "both"]))]
    axis: Option<ResponseAxis>,
    /// What the response is, in SI units, if the file does not say
    #[arg(long)]
    kind: Option<KindName>,
    /// The lowest frequency to fit
    #[arg(long, default_value_t = ModesRequest::FROM_HZ)]
    from_hz: f64,
    /// The highest
    #[arg(long, default_value_t = ModesRequest::TO_HZ)]
    to_hz: f64,
    /// The hammer's channel in a raw record [default: the one force]
    #[arg(long, value_name = "NAME")]
    force_channel: Option<String>,
    /// The sensor's channel [default: the one motion along the blow]
    #[arg(long, value_name = "NAME")]
    response_channel: Option<String>,
    /// What one unit of the hammer's channel is, such as lbf or "444.8 N"
    #[arg(long, value_name = "UNIT")]
    force_unit: Option<String>,
    /// What one unit of the sensor's channel is, such as g or "100 g"
    #[arg(long, value_name = "UNIT")]
    response_unit: Option<String>,
    /// The sample rate, for raw records that give none
    #[arg(long, value_name = "R", value_parser = positive)]
    rate_hz: Option<f64>,
}

/// The limit of chatter, from test cuts that were stable or chattered
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  millrig calibrate cuts tests.csv --scenario job.yaml --out tested.yaml"
)]
struct Cuts {
    /// A table with spindle_rpm, axial_depth_mm and result, which is stable or chatter
    table: PathBuf,
    /// A scenario with the tool, the material, the tap test's modes and the cut to be made
    #[arg(long)]
    scenario: String,
    /// Change one key of that scenario; may be repeated
    #[arg(long, value_name = "KEY.PATH=VALUE")]
    set: Vec<String>,
    /// The sheet of a workbook [default: the visible one with the most numbers]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
}

/// Setting, wear, warm-up and noise, from a probe or CMM log
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
        millrig calibrate drift probe.csv --scenario job.yaml --out drift.yaml")]
struct Drift {
    /// A table with one row for each probe point, the results of a CMM, or a folder of such files
    log: PathBuf,
    /// Further files of the same log
    #[arg(value_name = "MORE")]
    more_logs: Vec<PathBuf>,
    /// The scenario that the fragment will extend [default: all defaults]
    #[arg(long)]
    scenario: Option<String>,
    /// For the check, fit this share of the passes and simulate the rest
    #[arg(long, value_name = "SHARE", default_value_t = DriftRequest::EARLY)]
    early: f64,
    #[command(flatten)]
    columns: Columns,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum KindName {
    /// Metres.
    Receptance,
    /// Metres a second.
    Mobility,
    /// Metres a second squared.
    Accelerance,
}

impl From<KindName> for ResponseKind {
    fn from(name: KindName) -> Self {
        match name {
            KindName::Receptance => Self::Receptance,
            KindName::Mobility => Self::Mobility,
            KindName::Accelerance => Self::Accelerance,
        }
    }
}

impl From<Forces> for ForcesRequest {
    fn from(typed: Forces) -> Self {
        let Forces { recordings, scenario, set, rate_hz, .. } = typed;
        let feeds = if typed.feed_mm_min.is_empty() {
            Feeds::PerToothMm(typed.feed_per_tooth_mm)
        } else {
            Feeds::MmMin(typed.feed_mm_min)
        };
        Self {
            recordings,
            feeds,
            axial_depths_mm: typed.axial_depth_mm,
            radial_depths_mm: typed.radial_depth_mm,
            speeds_rpm: typed.spindle_rpm,
            scenario,
            set,
            rate_hz,
        }
    }
}

impl From<Modes> for ModesRequest {
    fn from(typed: Modes) -> Self {
        let Modes {
            responses, axis, kind, from_hz, to_hz, force_unit, response_unit, rate_hz, ..
        } = typed;
        let hammer = HammerChannels {
            force: typed.force_channel,
            response: typed.response_channel,
            force_unit,
            response_unit,
            rate_hz,
        };
        Self { responses, axis, kind: kind.map(Into::into), from_hz, to_hz, hammer }
    }
}

impl From<Drift> for DriftRequest {
    fn from(Drift { log, more_logs, scenario, early, columns }: Drift) -> Self {
        Self { log, more_logs, columns: columns.into(), scenario, early }
    }
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        let request = match self.form {
            Form::Forces(typed) => CalibrateRequest::Forces(typed.into()),
            Form::Modes(typed) => CalibrateRequest::Modes(typed.into()),
            Form::Cuts(Cuts { table, scenario, set, sheet }) => {
                CalibrateRequest::Cuts(CutsRequest { table, scenario, set, sheet })
            }
            Form::Drift(typed) => CalibrateRequest::Drift(Box::new((*typed).into())),
        };
        let out = Out { out: self.out };
        let check = || out.check_by(common, Destination::check_with_scenario);
        let mut result = api::calibrate(&request, &Terminal::checking(check))?;
        result.text_shows_fragment = out.out.is_none();
        out.deliver(common, &result)
    }
}

//! `millrig calibrate`

use super::common::{Common, Outcome};
use super::out::{Out, Results};
use crate::calibrate::{Response, ResponseKind, drift, forces, fragment_yaml, modes};
use crate::formats::{LogColumns, MeasuredLog};
use crate::report::{Document, calibration};
use crate::scenario::Source;
use crate::{Error, Invalid, Result};
use rayon::prelude::*;
use serde_json::{Value, json};
use std::path::PathBuf;

/// Fit scenario keys to your own measurements
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  millrig calibrate drift probe.csv --scenario job.yaml --out drift.yaml"
)]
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
    Drift(Box<Drift>),
}

/// Cutting coefficients, from force recordings of one cut at several feeds
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  millrig calibrate forces a.csv b.csv c.csv --feed-mm-min 300,600,900 --scenario slot.yaml --out material.yaml"
)]
struct Forces {
    /// One recording for each feed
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
    /// The sample rate, for files that give none
    #[arg(long, value_name = "R", value_parser = super::common::positive)]
    rate_hz: Option<f64>,
}

/// Modes, from the frequency response of a tap test at the tool's tip
#[derive(clap::Args)]
#[command(after_help = "Example:\n  millrig calibrate modes x.uff y.uff --out modes.yaml")]
struct Modes {
    /// UFF 58 files or tables: x and then y, unless they name their direction
    #[arg(required = true, num_args = 1..=2)]
    responses: Vec<PathBuf>,
    /// The axis of a single response
    #[arg(long, value_parser = ["x", "y", "both"])]
    axis: Option<String>,
    /// What the response is, if the file does not say
    #[arg(long)]
    kind: Option<ResponseKind>,
    /// The lowest frequency to fit
    #[arg(long, default_value_t = 20.0)]
    from_hz: f64,
    /// The highest
    #[arg(long, default_value_t = 50_000.0)]
    to_hz: f64,
}

/// Setting, wear, warm-up and noise, from a probe or CMM log
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  millrig calibrate drift probe.csv --scenario job.yaml --out drift.yaml"
)]
struct Drift {
    /// A table with one row for each probe point, or the results of a CMM
    log: PathBuf,
    /// The scenario that the fragment will extend [default: all defaults]
    #[arg(long)]
    scenario: Option<String>,
    /// For the check, fit this share of the passes and simulate the rest
    #[arg(long, value_name = "SHARE", default_value_t = 0.5)]
    early: f64,
    #[command(flatten)]
    columns: LogColumns,
}

/// A report, the figures for programs, the fragment, and what could not be identified.
type Found = (Document, Value, Value, Vec<String>);

impl Forces {
    fn fit(&self) -> Result<Found> {
        let setup = Source::open_with(&self.scenario, &self.set)?.nominal().jobs().remove(0).setup;
        let per_tooth = self
            .feed_mm_min
            .iter()
            .map(|feed| feed / setup.cut.spindle_rpm / setup.tool.flutes as f64);
        let feeds: Vec<f64> = per_tooth.chain(self.feed_per_tooth_mm.iter().copied()).collect();
        Invalid::unless(
            feeds.len() == self.recordings.len(),
            "the feeds",
            format_args!("give {}, one for each recording", self.recordings.len()),
        )?;
        feeds.iter().try_for_each(|&feed| {
            Invalid::outside("the feed for each tooth", feed, 0.0001..=setup.tool.radius_mm() / 2.0)
        })?;
        let tests = self
            .recordings
            .iter()
            .zip(feeds)
            .map(|(path, feed)| forces::Test::read(path, self.rate_hz, &setup, feed));
        let found = forces::fit(&setup, &tests.collect::<Result<Vec<_>>>()?)?;
        let each = |part: fn(&crate::calibrate::Estimate) -> f64| {
            forces::KEYS
                .iter()
                .zip(&found.estimates)
                .map(|(key, e)| (key.to_string(), json!(part(e))))
                .collect::<serde_json::Map<_, _>>()
        };
        let figures = json!({ "material": each(|e| e.value), "standard_errors": each(|e| e.error), "axes": found.axes, "left_out": found.compared });
        Ok((
            calibration::forces(&found, setup.tool.flutes),
            figures,
            found.fragment(),
            found.unidentified(),
        ))
    }
}

impl Modes {
    fn fit(&self) -> Result<Found> {
        let responses = self
            .responses
            .iter()
            .map(|path| Response::read(path, self.kind))
            .collect::<Result<Vec<_>>>()?
            .concat();
        let names: Vec<(&str, &Response)> = match (self.axis.as_deref(), &responses[..]) {
            (Some("both"), [only]) => vec![("x", only), ("y", only)],
            (Some(axis), [only]) => vec![(axis, only)],
            (None, [only]) => vec![(["x", "y"][only.axis.unwrap_or(0)], only)],
            (None, [y, x]) if (y.axis, x.axis) == (Some(1), Some(0)) => vec![("x", x), ("y", y)],
            (None, [x, y]) => vec![("x", x), ("y", y)],
            _ => {
                return Err(Error::Input(format!(
                    "there are {} responses; give one with --axis, or one for x and one for y",
                    responses.len()
                )));
            }
        };
        let axes = names
            .into_iter()
            .map(|(name, response)| Ok((name, modes::fit(response, (self.from_hz, self.to_hz))?)))
            .collect::<Result<Vec<_>>>()?;
        let figures = axes.iter().map(|(name, axis)| (name.to_string(), json!(axis))).collect();
        Ok((
            calibration::modes(&axes),
            Value::Object(figures),
            modes::fragment(&axes),
            modes::unidentified(&axes),
        ))
    }
}

impl Drift {
    fn fit(&self) -> Result<Found> {
        Invalid::outside("--early", self.early, 0.1..=0.95)?;
        let base = self
            .scenario
            .as_deref()
            .map_or_else(|| Source::parse("defaults", "{}"), Source::open)?;
        let log = MeasuredLog::read(&self.log, &self.columns)?;
        let fits: Vec<_> = log
            .series
            .iter()
            .filter_map(|series| drift::Drift::fit(series, usize::MAX, base.nominal()))
            .collect();
        if fits.is_empty() {
            return Err(Error::file(
                &self.log,
                "no series has the four measured passes that a fit needs",
            ));
        }
        let check = |series: &crate::formats::Series| {
            drift::Foreseen::new(
                series,
                (self.early * series.passes.len() as f64).ceil() as usize,
                &base,
            )
        };
        let foreseen: Vec<_> = log
            .series
            .par_iter()
            .take(64)
            .map(check)
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect();
        let covered = foreseen
            .iter()
            .map(drift::Foreseen::covered)
            .fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
        let pooled = drift::Drift::pooled(&fits);
        let mut document = calibration::drift(&pooled, &foreseen, covered);
        document.notes(&log.notes);
        let figures = json!({ "drift": pooled, "later_passes": covered.1, "coverage": covered.0 as f64 / covered.1 as f64 });
        Ok((
            document,
            figures,
            drift::fragment(&pooled, base.nominal())?,
            drift::unidentified(&pooled, fits.len()),
        ))
    }
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        let out = Out { out: self.out };
        out.check_with_scenario(common, true)?;
        let (mut document, mut json, fragment, unknown) = match &self.form {
            Form::Forces(form) => form.fit(),
            Form::Modes(form) => form.fit(),
            Form::Drift(form) => form.fit(),
        }?;
        unknown.iter().fold(document.summary("What the data cannot tell"), Document::text);
        let comment = [vec![format!("Fitted by: {}", common.command())], unknown.clone()].concat();
        let heading = "Add this to a scenario, or name its file last under `extends`";
        if out.out.is_some() { document.details(heading) } else { document.summary(heading) }
            .code(fragment_yaml(&[], &fragment));
        let yaml = fragment_yaml(&comment, &fragment);
        (json["fragment"], json["unidentified"]) = (fragment, json!(unknown));
        out.deliver_with_scenario(
            common,
            Results { document, json, table: None },
            Some(("fragment", yaml)),
        )?;
        Ok(Outcome::Passed)
    }
}

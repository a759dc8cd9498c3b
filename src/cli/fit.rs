//! `millrig fit`

use super::common::{Common, Outcome, note_written};
use super::out::Out;
use super::terminal::Terminal;
use super::values::widened;
use crate::Result;
use crate::api::{self, FitRequest};
use crate::learn::Kind;
use std::path::PathBuf;

/// Train a model on a table, and score it on groups that it has not seen
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
        millrig fit runs.csv --target Ra --group tool --features feed,depth,file \
        --out ra.json --report ra.html")]
pub(super) struct Arguments {
    /// A table of features, or of runs whose rows name recordings
    table: PathBuf,
    /// The column to predict
    #[arg(long, value_name = "COL")]
    target: String,
    /// The columns whose rows stay together in every split [default: repeated runs are detected]
    #[arg(long, value_name = "COL", value_delimiter = ',')]
    group: Vec<String>,
    /// The input columns; one may name a recording in each row [default: all others]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    features: Vec<String>,
    /// The kind of model
    #[arg(long, value_name = "NAME", ignore_case = true)]
    #[arg(value_enum, default_value_t = ModelName::Auto)]
    model: ModelName,
    /// Cross-validate in at most this many folds [default: 8, or 4 above 5,000 rows]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(widened(FitRequest::FOLDS)))]
    folds: Option<u16>,
    /// The sample rate of recordings that give none
    #[arg(long, value_name = "R")]
    rate_hz: Option<f64>,
    /// The seed of the splits and the weights
    #[arg(long, value_name = "N", default_value_t = FitRequest::SEED)]
    seed: u64,
    /// The sheet of a workbook [default: the visible one with the most numbers]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Write the model here
    #[arg(long, value_name = "MODEL")]
    out: Option<PathBuf>,
    /// Write the report here, as .html or .svg
    #[arg(long, value_name = "PATH")]
    report: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ModelName {
    /// A blend of ELM, Gaussian process, forest and ridge, weighted by grouped validation.
    Auto,
    /// The extreme learning machine, with its hidden size and ridge term searched.
    Elm,
    /// A backpropagation network.
    Mlp,
    /// A random forest.
    Forest,
    /// Ridge regression.
    Ridge,
    /// A Gaussian process.
    Gp,
    /// An LSTM over the inputs in order.
    Lstm,
    /// A one-dimensional convolutional network.
    Cnn,
    /// Convolutions feeding an LSTM.
    CnnLstm,
}

impl From<ModelName> for Kind {
    fn from(name: ModelName) -> Self {
        match name {
            ModelName::Auto => Self::Auto,
            ModelName::Elm => Self::Elm,
            ModelName::Mlp => Self::Mlp,
            ModelName::Forest => Self::Forest,
            ModelName::Ridge => Self::Ridge,
            ModelName::Gp => Self::Gp,
            ModelName::Lstm => Self::Lstm,
            ModelName::Cnn => Self::Cnn,
            ModelName::CnnLstm => Self::CnnLstm,
        }
    }
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        let Self { table, target, group, features, model, folds, rate_hz, seed, sheet, .. } = self;
        let model = model.into();
        let request =
            FitRequest { table, target, group, features, model, folds, rate_hz, seed, sheet };
        let model_file = self.out.map(|path| common.destination(&path));
        let page = Out { out: self.report };
        let check = || {
            if let Some(file) = &model_file {
                file.check_file()?;
            }
            page.check(common)
        };
        let result = api::fit(&request, &Terminal::checking(check))?;
        if let Some(file) = &model_file {
            result.save_model(file)?;
        }
        let outcome = page.deliver(common, &result)?;
        if let Some(file) = &model_file {
            note_written(&file.path);
        }
        Ok(outcome)
    }
}

//! The arguments that say how a log is read and replayed.

use crate::api;
use crate::formats::LogColumns;

#[derive(clap::Args)]
#[command(next_help_heading = "Log options")]
pub(super) struct LogOptions {
    /// Where the log has no limits, walls must lie within plus or minus this
    #[arg(long, value_name = "T")]
    tolerance_um: Option<f64>,
    /// Hold each reading back by this many further passes, as a gauge off the machine does
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = clap::value_parser!(u16).range(..=i64::from(api::LogOptions::DELAY_MAX)))]
    delay: u16,
    /// Say that these series share one offset, or with =none that they have none; may be repeated
    /// [default: each has its own]
    #[arg(long, value_name = "NAME,..=OFFSET")]
    steer: Vec<String>,
    #[command(flatten)]
    columns: Columns,
}

impl From<LogOptions> for api::LogOptions {
    fn from(LogOptions { tolerance_um, delay, steer, columns }: LogOptions) -> Self {
        Self { tolerance_um, delay, steer, columns: columns.into() }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Log options")]
pub(super) struct Columns {
    /// The column that numbers the passes or parts [default: pass]
    #[arg(long = "pass-column", alias = "pass", value_name = "COL")]
    pass: Option<String>,
    /// The column of errors, empty where nothing was measured [default: error_um]
    #[arg(long = "error-column", alias = "error", value_name = "COL")]
    error: Option<String>,
    /// The column of nominal sizes, for a log that has sizes instead of errors [default: nominal]
    #[arg(long = "nominal-column", alias = "nominal", value_name = "COL")]
    nominal: Option<String>,
    /// The column of measured sizes [default: measured]
    #[arg(long = "measured-column", alias = "measured", value_name = "COL")]
    measured: Option<String>,
    /// The columns that tell independent histories apart [default: series]
    #[arg(long = "series-column", alias = "series", value_name = "COL,..", value_delimiter = ',')]
    series: Vec<String>,
    /// The column of the offset that was in force [default: offset_um]
    #[arg(long = "offset-column", alias = "offset", value_name = "COL")]
    offset: Option<String>,
    /// The column in which a new value is a tool change [default: tool]
    #[arg(long = "tool-column", alias = "tool", value_name = "COL")]
    tool: Option<String>,
    /// Columns of signal features that are known once a pass is cut
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    features: Vec<String>,
    /// Columns of signal features that are known before it
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    early_features: Vec<String>,
    /// Keep only the rows with one of these values; may be repeated
    #[arg(long = "where", value_name = "COL=A,B")]
    filters: Vec<String>,
    /// The unit of lengths whose heading names none: um, mm or in
    #[arg(long, value_name = "UNIT")]
    unit: Option<String>,
    /// Say what the sizes are whose series or kind contains TEXT, or all of them: inside or outside,
    /// and across 1 or 2 walls; may be repeated. It is needed where the file does not say
    #[arg(long = "size", value_name = "[TEXT=]SIDE,WALLS")]
    sizes: Vec<String>,
    /// The sheet of a workbook [default: the visible one with the most numbers]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
}

impl From<Columns> for LogColumns {
    fn from(typed: Columns) -> Self {
        Self {
            pass: typed.pass,
            error: typed.error,
            nominal: typed.nominal,
            measured: typed.measured,
            series: typed.series,
            offset: typed.offset,
            tool: typed.tool,
            features: typed.features,
            early_features: typed.early_features,
            filters: typed.filters,
            unit: typed.unit,
            sizes: typed.sizes,
            sheet: typed.sheet,
        }
    }
}

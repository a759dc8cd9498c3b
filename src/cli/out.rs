//! Where `--out` puts a result. The path's ending chooses the form.

use super::common::{Common, note};
use crate::formats::{Output, TableWriter, ends_in};
use crate::report::Document;
use crate::report::tables::Tidy;
use crate::{Error, Result};
use serde_json::Value;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(super) struct Out {
    /// Write the report (.html), its first plot (.svg), the result (.json), the table (.csv,
    /// .parquet), or all of them into a folder
    #[arg(long, value_name = "PATH")]
    pub out: Option<PathBuf>,
}

/// A command's result in every form.
pub(super) struct Results<J = Value> {
    pub document: Document,
    pub json: J,
    /// Its main table, with a name for the file.
    pub table: Option<(&'static str, Tidy)>,
}

const FORMS: [&str; 6] = ["html", "htm", "svg", "json", "csv", "parquet"];

pub(super) fn is_folder(path: &Path) -> bool {
    path.is_dir() || !FORMS.iter().any(|form| ends_in(path, form)) && !path.is_file()
}

impl Out {
    /// Fails now, rather than after the work, if the result could not be written.
    pub fn check(&self, common: &Common) -> Result<()> {
        let probe = |path: &Path| {
            Output::create(
                &if is_folder(path) { path.join("report.html") } else { path.into() },
                common.force,
            )
        };
        self.out.as_deref().map(probe).transpose().map(drop)
    }

    /// Writes the results if asked to, and prints them.
    pub fn deliver(
        &self,
        common: &Common,
        Results { document, json, table }: Results<impl serde::Serialize>,
    ) -> Result<()> {
        let write = |path: &Path, text: String| Output::create(path, common.force)?.finish(text);
        let pretty = || serde_json::to_string_pretty(&json).unwrap_or_default() + "\n";
        match self.out.as_deref() {
            None => {}
            Some(folder) if is_folder(folder) => {
                let mut files = vec![
                    ("report.html".to_string(), document.html()),
                    ("result.json".into(), pretty()),
                ];
                files.extend(document.charts().enumerate().map(|(index, chart)| {
                    (format!("{:02}-{}.svg", index + 1, chart.slug()), chart.svg())
                }));
                let outputs = files
                    .iter()
                    .map(|(name, _)| Output::create(&folder.join(name), common.force))
                    .collect::<Result<Vec<_>>>()?;
                if let Some((name, table)) = table {
                    TableWriter::write_all(
                        &folder.join(format!("{name}.csv")),
                        common.force,
                        table,
                    )?;
                }
                outputs
                    .into_iter()
                    .zip(files)
                    .try_for_each(|(output, (_, text))| output.finish(text))?;
            }
            Some(path) if ends_in(path, "json") => write(path, pretty())?,
            Some(path) if ends_in(path, "svg") => {
                write(
                    path,
                    document
                        .charts()
                        .next()
                        .ok_or_else(|| Error::file(path, "this result has no plot; use .html"))?
                        .svg(),
                )?;
            }
            Some(path) if ends_in(path, "csv") || ends_in(path, "parquet") => {
                let (_, table) = table.ok_or_else(|| {
                    Error::file(path, "this result has no table; use .html or .json")
                })?;
                TableWriter::write_all(path, common.force, table)?;
            }
            Some(path) => write(path, document.html())?,
        }
        common.show(&json, || document.terminal())?;
        self.out.iter().for_each(|path| note(format_args!("Wrote {}", path.display())));
        Ok(())
    }
}

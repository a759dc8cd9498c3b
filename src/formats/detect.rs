//! Tells a file's format from its first bytes, and refuses by name one that is not read.

use super::common::format::Format;
use super::common::names::shortened;
use super::common::text::ends_in;
use super::common::uff;
use super::recordings::mtconnect;
use super::tables::{cutpro, dprnt, qdas};
use crate::{Error, Result};
use std::io::Read;
use std::path::Path;

const HEAD_BYTES: usize = 8192;
const HDF5_SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";
/// HDF5 may begin after a block of the user's own, such as MATLAB's header.
const HDF5_PLACES: [usize; 5] = [0, 512, 1024, 2048, 4096];
/// A RIFF file says here what it holds.
const RIFF_FORM_AT: usize = 8;

/// How files that are not read begin, and what they are.
const NOT_READ: [(&[u8], &str); 22] = [
    (b"TDSh", "only the index of a TDMS file; name the .tdms file"),
    (b"\xd0\xcf\x11\xe0", "an old or a locked Office file; save it as xlsx or CSV"),
    (b"%PDF", "a PDF; export the table as CSV or xlsx"),
    (b"{\\rtf", "an RTF document; export the table as CSV or xlsx"),
    (b"\x1f\x8b", "a gzip archive; unpack it"),
    (b"7z\xbc\xaf", "a 7-Zip archive; unpack it"),
    (b"Rar!", "a RAR archive; unpack it"),
    (b"\x28\xb5\x2f\xfd", "a zstd archive; unpack it"),
    (b"\x89PNG", "a picture"),
    (b"\xff\xd8\xff", "a picture"),
    (b"fLaC", "FLAC; save it as WAV"),
    (b"OggS", "Ogg; save it as WAV"),
    (b"ID3\x03", "MP3; save it as WAV"),
    (b"ID3\x04", "MP3; save it as WAV"),
    (b"MDF     ", "ASAM MDF; export it as MATLAB, HDF5 or CSV"),
    (b"\x93NUMPY", "a numpy array; save it as HDF5, Parquet or CSV"),
    (b"ARROW1", "Arrow or Feather; save it as Parquet"),
    (b"SQLite format", "an SQLite database; export the table as CSV"),
    (b"ISO-10303-21", "a STEP model"),
    (b"0 BEGIN PGM", "an NC program in Heidenhain's dialogue"),
    (b"FILNAM/", "DMIS; export the results as QIF, DFQ or CSV"),
    (b"DMISMN/", "DMIS; export the results as QIF, DFQ or CSV"),
];

fn not_read(what: &str) -> String {
    let (name, way_out) = what.split_once("; ").unwrap_or((what, "see docs/files.md"));
    format!("it is {name}, and that format is not read; {way_out}")
}

fn of_binary(head: &[u8]) -> Result<Option<Format>, String> {
    if let Some((_, what)) = NOT_READ.iter().find(|(start, _)| head.starts_with(start)) {
        return Err(not_read(what));
    }
    let has_at =
        |at: usize, bytes: &[u8]| head.get(at..).is_some_and(|rest| rest.starts_with(bytes));
    if HDF5_PLACES.iter().any(|&at| has_at(at, HDF5_SIGNATURE)) {
        return Ok(Some(Format::Hdf5));
    }
    Ok(match head.get(..4).unwrap_or_default() {
        b"TDSm" => Some(Format::Tdms),
        b"RIFF" | b"RIFX" | b"RF64" if has_at(RIFF_FORM_AT, b"WAVE") => Some(Format::Wav),
        b"PAR1" => Some(Format::Parquet),
        b"PK\x03\x04" => Some(Format::Workbook),
        _ if head.starts_with(b"MATLAB 5.0 MAT-file") => Some(Format::Matlab),
        _ => None,
    })
}

fn of_xml(text: &str) -> Result<Format, String> {
    let tag = text.split('<').skip(1).find(|tag| tag.starts_with(char::is_alphabetic));
    let root =
        tag.and_then(|tag| tag.split(|c: char| c.is_whitespace() || "/>".contains(c)).next());
    match root.and_then(|root| root.rsplit(':').next()).unwrap_or_default() {
        root if root.starts_with("MTConnect") => Ok(Format::MtConnect),
        root if root.starts_with("QIF") => Ok(Format::Qif),
        root if root.starts_with("trace") || text.contains("<traceData") => {
            Ok(Format::SinumerikTrace)
        }
        "html" | "HTML" => Err(not_read("a web page; export the table as CSV or xlsx")),
        root => Err(not_read(&format!("XML of the kind `{}`", shortened(root)))),
    }
}

fn is_json(text: &str) -> bool {
    let after_brackets = text.trim_start_matches(['{', '[', ' ', '\t', '\r', '\n']);
    text.starts_with('{')
        || (text.starts_with('[') && after_brackets.starts_with(|c: char| !c.is_alphabetic()))
}

fn is_dynoware(text: &str) -> bool {
    text.lines().take(3).any(|line| line.trim_start_matches('"').starts_with("DynoWare"))
}

/// Whether two blocks at least begin with a G or an M code, after any sequence number.
fn is_nc_program(text: &str) -> bool {
    let has_code = |line: &&str| {
        let line = line.trim_start_matches([' ', '\t', '/']).to_ascii_uppercase();
        let block = line
            .strip_prefix('N')
            .unwrap_or(&line)
            .trim_start_matches(|c: char| c.is_ascii_digit());
        let Some(code) = block.trim_start().strip_prefix(['G', 'M']) else { return false };
        let rest = code.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let words = rest.split(['(', ';']).next().unwrap_or_default();
        // A table may have rows such as `M1,40.02` or `G2;12`, and a print-out such as `M1 DEV 0.1`.
        let has_a_long_word = words.split(|c: char| !c.is_alphabetic()).any(|word| word.len() > 1);
        let has_cells = rest.starts_with([',', '\t', '|', '-', '_'])
            || (rest.starts_with(';') && rest.len() > 1);
        let has_a_bare_number = words.split_whitespace().any(|word| word.parse::<f64>().is_ok());
        rest.len() < code.len() && !has_a_long_word && !has_cells && !has_a_bare_number
    };
    let blocks = Vec::from_iter(text.split(['\n', '\r']).filter(has_code));
    blocks.len() >= 2 && blocks.iter().any(|block| block.contains(['G', 'g']))
}

fn of_text(path: &Path, text: &str) -> Result<Format, String> {
    const EDGE_KEYS: [&str; 4] =
        ["\"SignalListHFData\"", "\"CycleTimeMs\"", "\"HFData\"", "\"SignalListLFData\""];
    Ok(match text {
        _ if text.starts_with("LabVIEW Measurement") => Format::Lvm,
        _ if text.starts_with("HBM_CATMAN") => Format::Catman,
        _ if text.starts_with('<') => of_xml(text)?,
        _ if is_json(text) && EDGE_KEYS.iter().any(|key| text.contains(key)) => {
            Format::SinumerikEdge
        }
        _ if is_json(text) => return Err(not_read("JSON other than that of a SINUMERIK Edge")),
        _ if uff::begins(text) => Format::Uff,
        _ if text.contains('\0') && ends_in(path, "mat") => {
            return Err(not_read("a MATLAB file of level 4; save it with -v7"));
        }
        _ if text.contains('\0') => {
            return Err("it is in no format that millrig reads; see docs/files.md".into());
        }
        _ if ends_in(path, "yaml") || ends_in(path, "yml") => {
            return Err("it is YAML, as a scenario is, and holds no measurements".into());
        }
        _ if qdas::begins(text) || ends_in(path, "dfx") => Format::Qdas,
        _ if is_dynoware(text) => Format::DynoWare,
        _ if cutpro::begins(text) => Format::CutPro,
        _ if mtconnect::is_log(text) => Format::MtConnectLog,
        _ if is_nc_program(text) => Format::NcProgram,
        _ if dprnt::begins(text) => Format::Dprnt,
        _ => Format::Delimited,
    })
}

/// The format of a file, whatever its name.
pub fn detect(path: &Path) -> Result<Format> {
    let mut head = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(HEAD_BYTES as u64).read_to_end(&mut head))
        .map_err(|error| Error::file(path, error))?;
    detect_in(path, &head)
}

/// The format of the file at `path`, given its content or its first bytes.
pub(super) fn detect_in(path: &Path, bytes: &[u8]) -> Result<Format> {
    let head = &bytes[..bytes.len().min(HEAD_BYTES)];
    let found = of_binary(head).transpose();
    let found =
        found.unwrap_or_else(|| of_text(path, encoding_rs::UTF_8.decode(head).0.trim_start()));
    found.map_err(|problem| Error::file(path, problem))
}

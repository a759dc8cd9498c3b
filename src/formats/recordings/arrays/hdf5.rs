//! HDF5, which MATLAB 7.3 also is: data sets of numbers, and those of records with numeric fields.

use super::catalogue::{Array, CHANNELS_MAX, Catalogue, Shape, Store, Visit, joined};
use super::hdf5_deflated::DeflatedVector;
use super::timing;
use crate::formats::common::binary::{Encoding, Lattice};
use crate::formats::common::guarded::guarded;
use crate::formats::recordings::track::Sink;
use crate::{Error, Result};
use hdf5_pure::{
    AttrValue, Dataset, Datatype, DatatypeByteOrder, File, FixedPointType, FloatingPointType, Group,
};
use std::collections::HashMap;
use std::path::Path;

/// This much is read at a time, or else one chunk of the file. A chunk is unpacked whole.
const BLOCK_BYTES: u64 = 1 << 18;
const CHUNK_BYTES_MAX: u64 = 256 << 20;
/// Deflate packs no tighter than this, so a larger data set was never written.
const PACKING_MAX: u64 = 1100;
/// MATLAB keeps the contents of cells and objects here.
const MATLAB_INSIDES: [&str; 2] = ["#refs#", "#subsystem#"];
const MATLAB_NUMBERS: [&str; 3] = ["double", "single", "logical"];

type Attributes = HashMap<String, AttrValue>;

fn attribute<'a>(attributes: &'a Attributes, names: &[&str]) -> Option<&'a AttrValue> {
    names
        .iter()
        .find_map(|name| Some(attributes.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1))
}

fn as_text(value: &AttrValue) -> Option<&str> {
    value.as_str().or_else(|| Some(value.as_strings()?.first()?.as_str()))
}

fn as_number(value: &AttrValue) -> Option<f64> {
    let whole = || Some(value.to_i64s()?.into_iter().map(|whole| whole as f64).collect());
    let numbers: Vec<f64> = value.to_f64s().or_else(whole)?;
    (numbers.len() == 1).then(|| numbers[0])
}

/// How numbers of a type are stored, if it is one of the usual ones.
fn lattice(datatype: &Datatype, first: usize, stride: usize) -> Option<Lattice> {
    let size = datatype.type_size() as usize;
    let fills_its_bytes =
        |whole: &FixedPointType| usize::from(whole.layout().bit_precision()) == 8 * size;
    let is_ieee = |real: &FloatingPointType| {
        [(2, 10), (4, 23), (8, 52)].contains(&(size, real.layout().mantissa_size()))
    };
    let (encoding, order) = match datatype {
        Datatype::FixedPoint(whole) if fills_its_bytes(whole) && [1, 2, 4, 8].contains(&size) => (
            if whole.layout().signed() { Encoding::Signed(size) } else { Encoding::Unsigned(size) },
            whole.byte_order(),
        ),
        Datatype::FloatingPoint(real) if is_ieee(real) => {
            (Encoding::Float(size), real.byte_order())
        }
        Datatype::Enumeration { base_type, .. } => return lattice(base_type, first, stride),
        _ => return None,
    };
    let fits = order != DatatypeByteOrder::Vax && first.checked_add(size)? <= stride;
    fits.then_some(Lattice {
        encoding,
        big_endian: order == DatatypeByteOrder::BigEndian,
        first,
        stride,
    })
}

/// A data set of samples.
struct Place {
    dataset: Dataset,
    sides: Vec<u64>,
    shape: Shape,
    /// The samples of each channel that are read at a time.
    block: u64,
    /// Where each number lies in one element.
    fields: Vec<Lattice>,
    /// By netCDF's convention, a value is its stored number times the first plus the second.
    scale: Option<(f64, f64)>,
    /// The stored number that stands for a missing one.
    missing: Option<f64>,
}

struct Survey {
    catalogue: Catalogue,
    places: Vec<Place>,
    file_bytes: u64,
}

impl Survey {
    fn add_attributes(&mut self, path: &str, attributes: &Attributes) {
        let mut numbers = Vec::from_iter(
            attributes
                .iter()
                .filter_map(|(name, value)| Some((joined(path, name), as_number(value)?))),
        );
        numbers.retain(|(path, _)| timing::names_a_rate(path));
        numbers.sort_by(|one, other| one.0.cmp(&other.0));
        self.catalogue.numbers.extend(numbers);
    }

    /// The numbers in one element of a data set, each with its name if the element is a record.
    fn fields(&mut self, path: &str, datatype: &Datatype) -> Vec<(String, Lattice)> {
        let stride = datatype.type_size() as usize;
        let Datatype::Compound { members, .. } = datatype else {
            return Vec::from_iter(
                lattice(datatype, 0, stride).map(|lattice| (path.into(), lattice)),
            );
        };
        let mut fields = Vec::new();
        for member in members.iter().take(CHANNELS_MAX + 1) {
            let name = joined(path, &member.name);
            match lattice(&member.datatype, member.byte_offset as usize, stride) {
                Some(lattice) => fields.push((name, lattice)),
                None => self.catalogue.left_out.add(&name, "as no plain numbers"),
            }
        }
        fields
    }

    /// Lists a data set, or gives the reason to leave it out.
    fn dataset(&mut self, path: &str, dataset: Dataset) -> Result<Option<&'static str>, String> {
        let (attributes, datatype, sides, chunk) = guarded(|| {
            Ok::<_, hdf5_pure::Error>((
                dataset.attrs()?,
                dataset.datatype()?,
                dataset.shape()?,
                dataset.chunk_shape()?,
            ))
        })?;
        let class = attribute(&attributes, &["MATLAB_class"]).and_then(as_text);
        let is_other_class =
            class.is_some_and(|class| !MATLAB_NUMBERS.contains(&class) && !class.contains("int"));
        let is_record = matches!(datatype, Datatype::Compound { .. });
        let (names, fields): (Vec<String>, Vec<Lattice>) =
            self.fields(path, &datatype).into_iter().unzip();
        let is_complex = is_record
            && matches!(&names[..], [real, _] if real.ends_with("/r") || real.ends_with("/real"));
        let shape = match Shape::of(&sides) {
            _ if attributes.contains_key("MATLAB_empty") => return Ok(Some("as empty")),
            _ if is_complex => return Ok(Some("as complex")),
            Ok(shape)
                if !fields.is_empty() && !is_other_class && (!is_record || shape.channels == 1) =>
            {
                shape
            }
            Ok(_) => return Ok(Some("as no plain numbers")),
            Err(reason) => return Ok(Some(reason)),
        };
        if shape.is_one_number() {
            let bytes = guarded(|| dataset.read_raw())?;
            for (name, field) in names.into_iter().zip(fields) {
                let mut value = Vec::new();
                field.decode(&bytes, &mut value);
                self.catalogue.numbers.extend(value.first().map(|&value| (name, value)));
            }
            return Ok(None);
        }
        let row_bytes = shape.channels as u64 * u64::from(datatype.type_size());
        let time_side = sides.iter().position(|&side| side == shape.samples).unwrap_or(0);
        let chunk_samples =
            chunk.as_ref().and_then(|chunk| chunk.get(time_side).copied()).unwrap_or(1).max(1);
        let chunk_bytes = chunk
            .iter()
            .flatten()
            .fold(u64::from(datatype.type_size()), |bytes, &side| bytes.saturating_mul(side));
        if chunk_bytes.max(chunk_samples.saturating_mul(row_bytes)) > CHUNK_BYTES_MAX {
            return Err(format!("`{path}` has chunks of over {} MiB", CHUNK_BYTES_MAX >> 20));
        }
        if shape.samples.saturating_mul(row_bytes) / PACKING_MAX > self.file_bytes {
            return Ok(Some("as far larger than the file, so that it was never written"));
        }
        let mut array = Array::new(path, shape.channels, shape.samples);
        if is_record {
            array.channels = names;
        }
        array.unit = attribute(&attributes, &["unit", "units", "unit_string"])
            .and_then(as_text)
            .unwrap_or_default()
            .into();
        self.catalogue.add(array)?;
        self.add_attributes(path, &attributes);
        let number = |name| attribute(&attributes, &[name]).and_then(as_number);
        let (factor, offset) = (number("scale_factor"), number("add_offset"));
        let scale = factor.or(offset).map(|_| (factor.unwrap_or(1.0), offset.unwrap_or(0.0)));
        let block = (BLOCK_BYTES / row_bytes).max(1).next_multiple_of(chunk_samples);
        self.places.push(Place {
            dataset,
            sides,
            shape,
            block,
            fields,
            scale,
            missing: number("_FillValue"),
        });
        Ok(None)
    }

    fn group(&mut self, path: &str, group: &Group, depth: usize) -> Result<(), String> {
        self.catalogue.enter(depth)?;
        self.add_attributes(path, &guarded(|| group.attrs())?);
        let mut datasets = guarded(|| group.iter_datasets().map(Vec::from_iter))?;
        datasets.sort_by(|one, other| one.0.cmp(&other.0));
        for (name, dataset) in datasets {
            self.catalogue.enter(depth)?;
            let path = joined(path, &name);
            let explained = |why: String| {
                let is_too_new = why.contains("layout version");
                if is_too_new {
                    format!(
                        "`{path}` is packed in the newest layout of HDF5 2, which is not read; save it with the default layout"
                    )
                } else {
                    why
                }
            };
            if let Some(reason) = self.dataset(&path, dataset).map_err(explained)? {
                self.catalogue.left_out.add(&path, reason);
            }
        }
        let mut groups = guarded(|| group.iter_groups().map(Vec::from_iter))?;
        groups.sort_by(|one, other| one.0.cmp(&other.0));
        for (name, inner) in
            groups.iter().filter(|(name, _)| !MATLAB_INSIDES.contains(&name.as_str()))
        {
            let path = joined(path, name);
            if guarded(|| inner.attrs())?.contains_key("MATLAB_sparse") {
                self.catalogue.left_out.add(&path, "as a sparse matrix");
            } else {
                self.group(&path, inner, depth + 1)?;
            }
        }
        Ok(())
    }
}

struct Samples<'a> {
    path: &'a Path,
    places: Vec<Place>,
    samples: Vec<f64>,
}

impl Place {
    /// The bytes of `count` samples of every channel.
    fn read(&self, first: u64, count: u64) -> Result<Vec<u8>, String> {
        let span =
            |&side: &u64| if side == self.shape.samples { (first, count) } else { (0, side) };
        let (starts, counts): (Vec<u64>, Vec<u64>) = self.sides.iter().map(span).unzip();
        guarded(|| self.dataset.read_raw_region(&starts, &counts))
    }

    fn calibrate(&self, samples: &mut [f64]) {
        if self.scale.is_none() && self.missing.is_none() {
            return;
        }
        let (factor, offset) = self.scale.unwrap_or((1.0, 0.0));
        for sample in samples {
            *sample =
                if Some(*sample) == self.missing { f64::NAN } else { *sample * factor + offset };
        }
    }
}

impl Store for Samples<'_> {
    fn read(&mut self, array: usize, visit: Visit) -> Result<()> {
        let place = &self.places[array];
        let Shape { channels, samples, is_interleaved } = place.shape;
        let is_vector = channels == 1;
        let mut deflated =
            is_vector.then(|| DeflatedVector::open(self.path, &place.dataset, samples)).flatten();
        let block = deflated.as_ref().map_or(place.block, |vector| vector.chunk_samples);
        for first in (0..samples).step_by(block as usize) {
            let count = block.min(samples - first);
            let bytes = match &mut deflated {
                Some(vector) => vector
                    .read(first, count, place.fields[0].stride)
                    .map_err(|error| error.to_string()),
                None => place.read(first, count),
            };
            let bytes = bytes.map_err(|why| Error::file(self.path, why))?;
            let run_bytes = bytes.len() / channels;
            for channel in 0..channels.max(place.fields.len()) {
                let element = place.fields[channel % place.fields.len()];
                if channels == 1 {
                    element.decode(&bytes, &mut self.samples);
                } else if is_interleaved {
                    Lattice {
                        first: channel * element.stride,
                        stride: channels * element.stride,
                        ..element
                    }
                    .decode(&bytes, &mut self.samples);
                } else {
                    element.decode(&bytes[channel * run_bytes..][..run_bytes], &mut self.samples);
                }
                place.calibrate(&mut self.samples);
                visit(channel, &self.samples)?;
            }
        }
        Ok(())
    }
}

pub fn stream(path: &Path, sink: &mut dyn Sink) -> Result<()> {
    let fault = |problem: String| Error::file(path, problem);
    let file =
        guarded(|| File::open_streaming(path)).map_err(|why| fault(why + "; it may be cut off"))?;
    let file_bytes = path.metadata().map_err(|error| Error::file(path, error))?.len();
    let mut survey = Survey { catalogue: Catalogue::default(), places: Vec::new(), file_bytes };
    survey.group("", &file.root(), 0).map_err(fault)?;
    let mut samples = Samples { path, places: survey.places, samples: Vec::new() };
    timing::stream(path, survey.catalogue, &mut samples, sink)
}

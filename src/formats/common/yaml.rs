//! The one parser of YAML. It refuses text that would unfold without bound, and finds the line of a key.
//!
//! The parser gives a place only with an error. So this walks the text and fails on purpose.

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use std::cell::Cell;
use std::fmt;

const VALUES_MAX: usize = 100_000;
const BRACKETS_MAX: usize = 64;
const FOUND: &str = "the key that was sought";

#[derive(Clone, Copy)]
struct Walk<'a> {
    /// What is left of the path, while the walk is on it.
    path: Option<&'a [&'a str]>,
    values: &'a Cell<usize>,
}

impl Walk<'_> {
    fn enter<E: de::Error>(self) -> Result<(), E> {
        self.values.set(self.values.get() + 1);
        match self.path {
            Some([]) => Err(E::custom(FOUND)),
            _ if self.values.get() > VALUES_MAX => {
                Err(E::custom(format_args!("it holds over {VALUES_MAX} values, aliases counted")))
            }
            _ => Ok(()),
        }
    }

    fn down(self, step: &str) -> Self {
        Self {
            path: self
                .path
                .and_then(<[_]>::split_first)
                .filter(|(first, _)| **first == step)
                .map(|(_, rest)| rest),
            ..self
        }
    }
}

/// Reads a key, and fails there if it ends the path.
struct Key<'a>(Walk<'a>);

impl<'de, 'a> DeserializeSeed<'de> for Key<'a> {
    type Value = Walk<'a>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Walk<'a>, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<'a> Visitor<'_> for Key<'a> {
    type Value = Walk<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<Walk<'a>, E> {
        self.0.down(key).enter().map(|()| self.0.down(key))
    }
}

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($visit:ident($($kind:ty)?))*) => {
        $(fn $visit<E: de::Error>(self $(, _: $kind)?) -> Result<(), E> {
            self.enter()
        })*
    };
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a plain value, a list or a mapping")
    }

    scalars!(visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_unit() visit_none());

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.values.set(self.values.get() + text.len() / 64);
        self.enter()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.enter()?;
        let mut index = 0;
        while items.next_element_seed(self.down(&index.to_string()))?.is_some() {
            index += 1;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        self.enter()?;
        while let Some(below) = entries.next_key_seed(Key(self))? {
            entries.next_value_seed(below)?;
        }
        Ok(())
    }
}

fn walk(text: &str, path: Option<&[&str]>) -> Result<(), serde_yaml::Error> {
    Walk { path, values: &Cell::new(0) }.deserialize(serde_yaml::Deserializer::from_str(text))
}

/// The line and column, from 1, of the key at a dotted path.
pub fn place(text: &str, path: &str) -> Option<(usize, usize)> {
    let error = walk(text, Some(&path.split('.').collect::<Vec<_>>())).err()?;
    let place = error.location().filter(|_| error.to_string().contains(FOUND))?;
    Some((place.line(), place.column()))
}

/// Parses YAML of bounded depth and size.
pub fn parse(text: &str) -> Result<serde_yaml::Value, serde_yaml::Error> {
    let deeper = |depth: usize, byte: u8| match byte {
        b'[' | b'{' => (depth < BRACKETS_MAX).then_some(depth + 1),
        b']' | b'}' => Some(depth.saturating_sub(1)),
        _ => Some(depth),
    };
    let nested = || de::Error::custom(format_args!("brackets are nested over {BRACKETS_MAX} deep"));
    text.bytes().try_fold(0, deeper).ok_or_else::<serde_yaml::Error, _>(nested)?;
    walk(text, None)?;
    let mut tree: serde_yaml::Value = serde_yaml::from_str(text)?;
    tree.apply_merge()?;
    Ok(tree)
}

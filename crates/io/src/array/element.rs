//! The type of an array's values, and how to read them from bytes.

use std::str::FromStr;

use npyz::{Endianness, TypeChar, TypeStr};
use nuclet::{Error, Result};

/// Parsed from NumPy's `dtype.str`, such as `|u1`, `<f4` or `<U8`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Element {
    pub(crate) kind: Kind,
    /// In bytes.
    pub(crate) size: usize,
    big_endian: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Bool,
    Unsigned,
    Signed,
    Float,
    Utf8,
    Utf32,
}

impl FromStr for Element {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let refusal =
            || Error::Data(format!("arrays of type '{name}' cannot be read: convert them to numbers or text"));
        let parsed: TypeStr = name.parse().map_err(|_| refusal())?;
        let (kind, size) = match (parsed.type_char(), parsed.num_bytes()) {
            (TypeChar::Bool, Some(1)) => (Kind::Bool, 1),
            (TypeChar::Uint, Some(size @ (1 | 2 | 4 | 8))) => (Kind::Unsigned, size),
            (TypeChar::Int, Some(size @ (1 | 2 | 4 | 8))) => (Kind::Signed, size),
            (TypeChar::Float, Some(size @ (2 | 4 | 8))) => (Kind::Float, size),
            (TypeChar::ByteStr, Some(size @ 1..)) => (Kind::Utf8, size),
            (TypeChar::UnicodeStr, Some(size @ 1..)) => (Kind::Utf32, size),
            (TypeChar::Object, _) => {
                return Err(Error::Data(
                    "the array holds pickled objects: save it with astype(str) or astype(float)".into(),
                ));
            }
            _ => return Err(refusal()),
        };
        Ok(Self { kind, size, big_endian: parsed.endianness() == Endianness::Big })
    }
}

impl Element {
    pub(crate) fn is_text(self) -> bool {
        matches!(self.kind, Kind::Utf8 | Kind::Utf32)
    }

    pub(crate) fn is_byte(self) -> bool {
        (self.kind, self.size) == (Kind::Unsigned, 1)
    }

    pub(crate) fn is_native_float(self) -> bool {
        (self.kind, self.size, self.big_endian) == (Kind::Float, 4, cfg!(target_endian = "big"))
    }

    /// Visits the values at `positions`, counted in values. The type is matched once, outside the loop.
    pub(crate) fn numbers(self, bytes: &[u8], positions: impl Iterator<Item = usize>, mut visit: impl FnMut(f64)) {
        macro_rules! read {
            ($number:ty) => {{
                let (values, _) = bytes.as_chunks();
                match self.big_endian {
                    true => positions.for_each(|at| visit(<$number>::from_be_bytes(values[at]).into_f64())),
                    false => positions.for_each(|at| visit(<$number>::from_le_bytes(values[at]).into_f64())),
                }
            }};
        }
        match (self.kind, self.size) {
            (Kind::Bool | Kind::Unsigned, 1) => read!(u8),
            (Kind::Unsigned, 2) => read!(u16),
            (Kind::Unsigned, 4) => read!(u32),
            (Kind::Unsigned, _) => read!(u64),
            (Kind::Signed, 1) => read!(i8),
            (Kind::Signed, 2) => read!(i16),
            (Kind::Signed, 4) => read!(i32),
            (Kind::Signed, _) => read!(i64),
            (Kind::Float, 2) => read!(half::f16),
            (Kind::Float, 4) => read!(f32),
            (Kind::Float, _) => read!(f64),
            _ => positions.for_each(|_| visit(f64::NAN)),
        }
    }

    pub(crate) fn number(self, bytes: &[u8], position: usize) -> f64 {
        let mut number = 0.0;
        self.numbers(bytes, [position].into_iter(), |value| number = value);
        number
    }

    /// A value as a label. Whole floats lose their `.0`, so that they name the same class as integers.
    pub(crate) fn text(self, bytes: &[u8], position: usize) -> String {
        let value = &bytes[position * self.size..][..self.size];
        let whole = |bytes: &[u8]| match self.big_endian {
            true => bytes.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte)),
            false => bytes.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte)),
        };
        let letter = |unit: &[u8]| char::from_u32(whole(unit) as u32).unwrap_or(char::REPLACEMENT_CHARACTER);
        match (self.kind, self.size) {
            (Kind::Utf8, _) => String::from_utf8_lossy(value).trim_end_matches('\0').to_owned(),
            (Kind::Utf32, _) => value.chunks(4).map(letter).take_while(|&letter| letter != '\0').collect(),
            (Kind::Bool, _) => (value[0] != 0).to_string(),
            // These two do not fit a double.
            (Kind::Unsigned, 8) => whole(value).to_string(),
            (Kind::Signed, 8) => (whole(value) as i64).to_string(),
            // Adding zero turns -0 into 0.
            (Kind::Float, 2 | 4) => (self.number(bytes, position) as f32 + 0.0).to_string(),
            _ => (self.number(bytes, position) + 0.0).to_string(),
        }
    }
}

trait IntoF64 {
    fn into_f64(self) -> f64;
}

macro_rules! cast {
    ($($number:ty)*) => {$(
        impl IntoF64 for $number {
            fn into_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}
cast!(u8 u16 u32 u64 i8 i16 i32 i64 f32 f64);

impl IntoF64 for half::f16 {
    fn into_f64(self) -> f64 {
        self.into()
    }
}

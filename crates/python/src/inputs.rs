//! Pictures and tables as `python/nuclet` hands them over. Arrays are read where they lie.

use std::path::PathBuf;

use nuclet::data::table::Column;
use nuclet::data::{Chain, Samples};
use nuclet::{Error, Inputs, Picture, PictureSource, Progress, Result, Table};
use nuclet_io::ArrayOptions;
use nuclet_io::array::{Array, Shape};
use nuclet_io::data::open_pictures;
use nuclet_io::picture::decode_picture;
use nuclet_io::table::read_inputs;
use numpy::{PyArrayDyn, PyArrayMethods, PyReadonlyArray1, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};

use crate::model::Model;

/// Inputs of at most this many bytes are predicted in a moment.
const FEW_BYTES: usize = 1 << 20;

/// Work that borrows Python's memory, and can be done without the interpreter's lock.
pub type Later<'a, T> = Box<dyn FnOnce(&'a dyn Progress) -> Result<T> + Send + 'a>;

/// A contiguous NumPy array: `dtype.str`, the shape, whether it is in Fortran's order, and its bytes.
#[derive(FromPyObject)]
pub struct Buffer<'py>(PyBackedStr, Vec<usize>, bool, PyReadonlyArray1<'py, u8>);

impl Buffer<'_> {
    pub fn array(&self) -> Result<Array<'_>> {
        Array::new(self.0.parse()?, &self.1, self.2, self.bytes())
    }

    fn bytes(&self) -> &[u8] {
        self.3.as_slice().expect("`buffer` in Python ravels the array")
    }
}

/// Pictures in one of the two usual kinds of array, in C's order. Describing it as a [`Buffer`] would cost a tenth of
/// a small model's prediction.
pub enum Stack<'py> {
    Bytes(PyReadonlyArrayDyn<'py, u8>),
    Floats(PyReadonlyArrayDyn<'py, f32>),
}

impl<'py> Stack<'py> {
    fn of(array: &Bound<'py, PyAny>) -> PyResult<Self> {
        Ok(match array.cast::<PyArrayDyn<u8>>() {
            Ok(bytes) => Self::Bytes(bytes.try_readonly()?),
            Err(_) => Self::Floats(array.cast::<PyArrayDyn<f32>>()?.try_readonly()?),
        })
    }

    /// NumPy's name of the type, the shape and the bytes.
    fn parts(&self) -> (&str, &[usize], &[u8]) {
        const CHECKED: &str = "Python looks at the array's flags";
        let float = if cfg!(target_endian = "big") { ">f4" } else { "<f4" };
        match self {
            Self::Bytes(bytes) => ("|u1", bytes.shape(), bytes.as_slice().expect(CHECKED)),
            Self::Floats(floats) => (float, floats.shape(), bytemuck::cast_slice(floats.as_slice().expect(CHECKED))),
        }
    }
}

/// Distinct texts, and each row's index into them.
#[derive(FromPyObject)]
pub struct Coded<'py>(Vec<String>, PyReadonlyArray1<'py, i64>);

impl Coded<'_> {
    pub fn parts(&self) -> (&[String], &[i64]) {
        (&self.0, self.1.as_slice().expect("Python makes the codes contiguous"))
    }
}

#[derive(FromPyObject)]
pub enum Part<'py> {
    Array(Buffer<'py>),
    /// The content of a picture file.
    Encoded(PyBackedBytes),
    /// Width, height, channels and samples.
    Pixels(usize, usize, usize, PyBackedBytes),
    /// A picture file, a folder or an array file.
    Path(PathBuf),
}

#[derive(FromPyObject)]
pub enum Cells<'py> {
    /// Of shape (rows, 1).
    Numbers(Buffer<'py>),
    Texts(Coded<'py>),
}

/// Examples without labels. Each form but the first is a namespace with these attributes.
#[derive(FromPyObject)]
pub enum Given<'py> {
    Stack(#[pyo3(from_py_with = Stack::of)] Stack<'py>),
    Pictures { pictures: Vec<Part<'py>>, shape: Option<Vec<usize>> },
    Rows { rows: Buffer<'py> },
    Columns { columns: Vec<Cells<'py>>, names: Option<Vec<String>> },
    File { table: PathBuf, covar: Option<PathBuf>, model: Bound<'py, Model> },
}

pub enum Opened<'a> {
    Pictures(Stoppable<'a>),
    Table(Table),
}

impl Opened<'_> {
    pub fn inputs(&self) -> Inputs<'_> {
        match self {
            Self::Pictures(pictures) => Inputs::Pictures(pictures),
            Self::Table(table) => Inputs::Table(table),
        }
    }
}

impl Given<'_> {
    pub fn is_small(&self) -> bool {
        let size = |part: &Part| match part {
            Part::Array(buffer) => buffer.bytes().len(),
            Part::Encoded(bytes) | Part::Pixels(.., bytes) => bytes.len(),
            Part::Path(path) => {
                path.metadata().ok().filter(|file| file.is_file()).map_or(FEW_BYTES, |file| file.len() as _)
            }
        };
        match self {
            Self::Stack(stack) => stack.parts().2.len() < FEW_BYTES,
            Self::Pictures { pictures, .. } => {
                pictures.len() < 100 && pictures.iter().map(size).sum::<usize>() < FEW_BYTES
            }
            // Nothing could stop a table's prediction halfway.
            Self::Rows { .. } | Self::Columns { .. } | Self::File { .. } => true,
        }
    }

    pub fn open(&self) -> Later<'_, Opened<'_>> {
        match self {
            Self::Stack(stack) => {
                let (element, shape, bytes) = stack.parts();
                Box::new(move |progress| {
                    let pictures = Array::new(element.parse()?, shape, false, bytes)?.into_pictures(None)?;
                    Ok(Opened::Pictures(Stoppable { pictures: Box::new(pictures), progress }))
                })
            }
            Self::Pictures { pictures, shape } => {
                let options = ArrayOptions { shape: shape.clone().map(Shape), ..ArrayOptions::default() };
                let position = |position| (pictures.len() > 1).then_some(position);
                let parts: Vec<_> =
                    pictures.iter().zip(0..).map(|(part, at)| part.open(position(at), options.clone())).collect();
                Box::new(|progress| {
                    let mut chain = Chain::default();
                    parts.into_iter().try_for_each(|part| part(progress).map(|part| chain.push(part)))?;
                    Ok(Opened::Pictures(Stoppable { pictures: Box::new(chain), progress }))
                })
            }
            Self::Rows { rows } => {
                let rows = rows.array();
                Box::new(|_| rows?.to_table().map(Opened::Table))
            }
            Self::Columns { columns, names } => {
                let columns: Vec<_> = columns.iter().map(Cells::open).collect();
                Box::new(move |progress| {
                    let columns = columns.into_iter().map(|column| column(progress)).collect::<Result<Vec<_>>>()?;
                    Ok(Opened::Table(match names {
                        Some(names) => Table::new(names.iter().zip(columns))?,
                        None => Table::unnamed(columns)?,
                    }))
                })
            }
            Self::File { table, covar, model } => {
                let model = model.get().0.table_model();
                Box::new(move |progress| read_inputs(table, covar.as_deref(), model, progress).map(Opened::Table))
            }
        }
    }
}

impl Cells<'_> {
    fn open(&self) -> Later<'_, Column> {
        match self {
            Self::Numbers(numbers) => {
                let numbers = numbers.array();
                Box::new(|_| Ok(numbers?.to_table()?.columns()[0].clone()))
            }
            Self::Texts(coded) => {
                let (levels, codes) = coded.parts();
                Box::new(|_| Ok(Column::from_codes(levels, codes.iter().copied())))
            }
        }
    }
}

type Source<'a> = Box<dyn PictureSource + Send + 'a>;

impl Part<'_> {
    /// `position` is the part's place in a list of several.
    fn open<'a>(&'a self, position: Option<usize>, options: ArrayOptions) -> Later<'a, Source<'a>> {
        let source: Later<Source> = match self {
            Self::Path(path) => {
                let paths = std::slice::from_ref(path);
                return Box::new(move |progress| Ok(Box::new(open_pictures(paths, &options, progress)?)));
            }
            Self::Array(buffer) => {
                let array = buffer.array();
                Box::new(move |_| options.pictures(array?))
            }
            Self::Encoded(bytes) => Box::new(|_| Ok(Box::new(Encoded(bytes)))),
            Self::Pixels(width, height, channels, bytes) => Box::new(|_| {
                Ok(Box::new(vec![Picture::new(*width, *height, *channels, Samples::Bytes(bytes[..].into()))?]))
            }),
        };
        let Some(position) = position else { return source };
        Box::new(move |progress| Ok(Box::new(Item { position, picture: source(progress).map_err(at(position))? })))
    }
}

fn at(position: usize) -> impl Fn(Error) -> Error {
    move |error| Error::Data(format!("item {position} of X: {error}"))
}

/// Decoded when it is asked for.
struct Encoded<'a>(&'a [u8]);

impl PictureSource for Encoded<'_> {
    fn len(&self) -> usize {
        1
    }

    fn get(&self, _: usize) -> Result<Picture<'_>> {
        decode_picture(self.0)
    }
}

/// A picture that is known by its place in a list.
struct Item<'a> {
    position: usize,
    picture: Source<'a>,
}

impl PictureSource for Item<'_> {
    fn len(&self) -> usize {
        self.picture.len()
    }

    fn get(&self, index: usize) -> Result<Picture<'_>> {
        self.picture.get(index).map_err(at(self.position))
    }

    fn name(&self, _: usize) -> String {
        self.position.to_string()
    }
}

/// Pictures that are refused after Ctrl-C, which ends any loop over them.
pub struct Stoppable<'a> {
    pub pictures: Source<'a>,
    pub progress: &'a dyn Progress,
}

impl PictureSource for Stoppable<'_> {
    fn len(&self) -> usize {
        self.pictures.len()
    }

    fn get(&self, index: usize) -> Result<Picture<'_>> {
        if self.progress.cancelled() { Err(Error::Cancelled) } else { self.pictures.get(index) }
    }

    fn name(&self, index: usize) -> String {
        self.pictures.name(index)
    }
}

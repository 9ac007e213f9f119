//! Writers of the files that the tests feed to the program.

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use image::{DynamicImage, GrayImage, ImageFormat};

pub fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

pub fn png(image: impl Into<DynamicImage>) -> Vec<u8> {
    encoded(image, ImageFormat::Png)
}

pub fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A PNG from its header's last five bytes, a palette, and rows that each start with their filter.
pub fn raw_png([width, height]: [u32; 2], kind: [u8; 5], palette: &[u8], rows: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(rows).unwrap();
    let header = [&width.to_be_bytes()[..], &height.to_be_bytes(), &kind].concat();
    let mut file = b"\x89PNG\r\n\x1a\n".to_vec();
    for (name, data) in
        [(b"IHDR", header), (b"PLTE", palette.to_vec()), (b"IDAT", encoder.finish().unwrap()), (b"IEND", vec![])]
    {
        if name != b"PLTE" || !data.is_empty() {
            let body = [&name[..], &data].concat();
            file.extend(
                [&(data.len() as u32).to_be_bytes()[..], &body, &crc32fast::hash(&body).to_be_bytes()].concat(),
            );
        }
    }
    file
}

/// An uncompressed, little-endian TIFF, by default of one sample a pixel. `tags` holds the further (tag, values).
pub fn raw_tiff(image: &GrayImage, bits: u16, photometric: u16, tags: &[(u16, Vec<u16>)], samples: &[u8]) -> Vec<u8> {
    let (width, height) = (image.width() as u16, image.height() as u16);
    let first = [
        (256, width),
        (257, height),
        (258, bits),
        (262, photometric),
        (273, 8),
        (278, height),
        (279, samples.len() as u16),
    ];
    let entries: std::collections::BTreeMap<_, _> =
        first.map(|(tag, value)| (tag, vec![value])).into_iter().chain(tags.iter().cloned()).collect();
    let (mut data, mut directory) = (samples.to_vec(), (entries.len() as u16).to_le_bytes().to_vec());
    for (tag, values) in entries {
        let value = if values.len() == 1 { values[0] } else { 8 + data.len() as u16 };
        directory.extend([tag, 3, values.len() as u16, 0, value, 0].map(u16::to_le_bytes).concat());
        data.extend(values.iter().flat_map(|value| value.to_le_bytes()));
    }
    [&b"II*\0"[..], &(8 + data.len() as u32).to_le_bytes(), &data, &directory, &[0; 4]].concat()
}

pub fn jpeg(samples: &[u8], size: (u32, u32), colour: jpeg_encoder::ColorType, orientation: Option<u8>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut bytes, 100);
    if let Some(orientation) = orientation {
        let exif = [&b"Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0"[..], &[orientation], &[0; 7]].concat();
        encoder.add_app_segment(1, exif).unwrap();
    }
    encoder.encode(samples, size.0 as u16, size.1 as u16, colour).unwrap();
    bytes
}

pub fn npy(element: &str, shape: &[usize], fortran: bool, values: &[u8]) -> Vec<u8> {
    let shape: String = shape.iter().map(|extent| format!("{extent},")).collect();
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{element}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
    [&b"\x93NUMPY\x01\0"[..], &(header.len() as u16).to_le_bytes(), header.as_bytes(), values].concat()
}

pub fn npz(arrays: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in arrays {
        archive.start_file(format!("{name}.npy"), zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn idx(shape: &[u32], values: &[u8]) -> Vec<u8> {
    let extents = shape.iter().flat_map(|extent| extent.to_be_bytes());
    [0, 0, 8, shape.len() as u8].into_iter().chain(extents).chain(values.iter().copied()).collect()
}

pub fn amat(pixels: &[u8], labels: &[u8]) -> String {
    let line = |(row, label): (&[u8], &u8)| {
        row.iter().map(|&pixel| format!("{:e} ", f32::from(pixel) / 255.0)).collect::<String>()
            + &format!("{label}.0\r\n")
    };
    pixels.chunks(pixels.len() / labels.len()).zip(labels).map(line).collect()
}

pub fn floats(values: impl IntoIterator<Item = f32>) -> Vec<u8> {
    values.into_iter().flat_map(f32::to_le_bytes).collect()
}

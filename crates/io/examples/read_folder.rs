//! Reads every picture under a folder and shrinks it to 32x32, as a model would. `benchmarks/reading.py` times this.
//!
//! Usage: `read_folder FOLDER THREADS`

use nuclet::prepare::{Window, resample};
use nuclet::{PictureSource, Silent, Workers};
use nuclet_io::picture::PictureFiles;

const FRAME: usize = 32;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, folder, threads] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: read_folder FOLDER THREADS".into());
    };
    let files = PictureFiles::find(folder.as_ref(), &Silent)?;
    let brightness = Workers::new(Some(threads.parse()?)).map(files.len(), |index| {
        let picture = files.get(index)?;
        let mut frame = vec![0.0; FRAME * FRAME * picture.channels()];
        resample(&picture, Window::whole(&picture), [FRAME; 2], &mut frame);
        Ok(frame.iter().sum::<f32>() / frame.len() as f32)
    });
    let mean = brightness.into_iter().sum::<nuclet::Result<f32>>()? / files.len() as f32;
    println!("{} pictures with a mean brightness of {mean:.3}", files.len());
    Ok(())
}

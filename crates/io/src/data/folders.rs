//! Labelled examples from picture files: by their folders, or by a list of paths.

use std::path::Path;

use nuclet::{Error, Labels, Model, Progress, Result};

use super::label_columns::Wanted;
use super::matching::Finder;
use super::{Data, DataOptions, Purpose, parts};
use crate::Naming;
use crate::picture::{PictureFiles, has_picture_ending, read_picture};

pub(super) fn open(roots: &[&Path], options: &DataOptions, purpose: Purpose, progress: &dyn Progress) -> Result<Data> {
    let found: Vec<(&Path, PictureFiles)> =
        roots.iter().map(|&root| Ok((root, PictureFiles::find(root, progress)?))).collect::<Result<_>>()?;
    let paths = || found.iter().flat_map(|(_, files)| &files.paths);
    if options.labels.is_none() && !options.outer_classes {
        let known = purpose.model().map_or(&[][..], Model::labels);
        found.iter().try_for_each(|(root, files)| parts::check(root, &files.paths, known))?;
    }
    let labels = match &options.labels {
        Some(file) => Finder::new(&found).read(file, options.wanted_labels())?,
        None => found.iter().map(|(root, files)| classes(root, files)).collect::<Result<Vec<_>>>()?.concat(),
    };
    let groups = match (&options.training.groups, &options.labels) {
        (Some(column), Some(file)) if !Path::new(column).is_file() => {
            Some(Finder::new(&found).read(file, Wanted { named: Some(column), other: None })?)
        }
        (Some(file), _) => Some(Finder::new(&found).read(Path::new(file), Wanted::default())?),
        (None, _) => None,
    };

    let mut unlabelled = paths().zip(&labels).filter(|(_, label)| label.is_none());
    if let Some((first, _)) = unlabelled.next() {
        let count = 1 + unlabelled.count();
        progress.warn(&format!("pictures skipped for want of a label: {count}, such as {}", first.display()));
    }
    let (mut files, mut kept_labels, mut kept_groups) = (PictureFiles::default(), Vec::new(), Vec::new());
    for (index, path) in paths().enumerate() {
        let Some(label) = &labels[index] else { continue };
        if let Some(groups) = &groups {
            let missing = || Error::Data(format!("{}: --groups gives this picture no group", path.display()));
            kept_groups.push(groups[index].as_ref().ok_or_else(missing)?);
        }
        files.paths.push(path.clone());
        kept_labels.push(label);
    }
    let kept_groups = groups.is_some().then(|| Labels::new(&kept_groups));
    Ok(Data::of_pictures(Box::new(files), Labels::new(&kept_labels), kept_groups))
}

/// Each picture's class is the folder directly under `root` that holds it. Pictures beside the folders have none.
fn classes(root: &Path, files: &PictureFiles) -> Result<Vec<Option<String>>> {
    let refuse = |message: &str| Err(Error::Data(message.into())).naming(root);
    let mut classes = Vec::with_capacity(files.paths.len());
    for path in &files.paths {
        classes.push(match parts::folders(root, path).iter().next().map(|name| name.to_str()) {
            Some(None) => return refuse("the name of a class's folder is not UTF-8"),
            class => class.flatten().map(str::to_owned),
        });
    }
    if classes.iter().any(Option::is_some) {
        return Ok(classes);
    }
    match root.is_file().then(|| read_picture(root)) {
        Some(Err(error)) if has_picture_ending(root) => Err(error),
        Some(Err(_)) => {
            refuse("not a readable picture, array (NPY, NPZ, IDX, .amat) or table (CSV, TSV, xlsx, Parquet, PLINK)")
        }
        _ => {
            refuse("there are no labels: put each class in a sub-folder, or give --labels with a CSV of path and label")
        }
    }
}

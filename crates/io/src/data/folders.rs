//! Labelled examples from picture files: by their folders, or by a list of paths.

use std::path::Path;

use nuclet::{Error, Labels, Progress, Result};

use super::matching::Finder;
use super::{Data, DataOptions};
use crate::Naming;
use crate::picture::{PictureFiles, read_picture};

/// Folders of these names that hold further folders are parts of a data set, not classes.
const PARTS: [&str; 7] = ["train", "training", "test", "testing", "val", "valid", "validation"];

pub(super) fn open(roots: &[&Path], options: &DataOptions, progress: &dyn Progress) -> Result<Data> {
    let found: Vec<(&Path, PictureFiles)> =
        roots.iter().map(|&root| Ok((root, PictureFiles::find(root, progress)?))).collect::<Result<_>>()?;
    let paths = || found.iter().flat_map(|(_, files)| &files.paths);
    let labels = match &options.labels {
        Some(file) => Finder::new(&found).read(file, options.target.as_deref())?,
        None => found.iter().map(|(root, files)| classes(root, files)).collect::<Result<Vec<_>>>()?.concat(),
    };
    let groups = match (&options.training.groups, &options.labels) {
        (Some(column), Some(file)) if !Path::new(column).is_file() => {
            Some(Finder::new(&found).read(file, Some(column))?)
        }
        (Some(file), _) => Some(Finder::new(&found).read(Path::new(file), None)?),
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
    let mut all_in_parts = true;
    for path in &files.paths {
        let mut folders = path.parent().and_then(|parent| parent.strip_prefix(root).ok()).into_iter().flatten();
        let class = match folders.next().map(|name| name.to_str()) {
            Some(None) => return refuse("the name of a class's folder is not UTF-8"),
            class => class.flatten(),
        };
        all_in_parts &= class.is_none_or(|name| PARTS.contains(&&*name.to_lowercase()) && folders.next().is_some());
        classes.push(class.map(str::to_owned));
    }
    match classes.iter().flatten().next() {
        None if root.is_file() && read_picture(root).is_err() => {
            refuse("not a readable picture, array (NPY, NPZ, IDX, .amat) or table (CSV, TSV, xlsx, Parquet, PLINK)")
        }
        None => {
            refuse("there are no labels: put each class in a sub-folder, or give --labels with a CSV of path and label")
        }
        Some(part) if all_in_parts => {
            refuse(&format!("'{part}' holds folders of its own, so it is no class: give that folder"))
        }
        Some(_) => Ok(classes),
    }
}

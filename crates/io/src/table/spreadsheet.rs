//! Excel workbooks, read a cell at a time so that a stray far cell costs nothing.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use nuclet::data::limits;
use nuclet::{Error, Result, Table};

use super::grid::{self, Row};

type Workbook = Xlsx<BufReader<File>>;

pub(super) fn read(path: &Path) -> Result<Table> {
    let mut workbook = Xlsx::new(BufReader::new(File::open(path).map_err(Error::io(path))?)).map_err(damaged)?;
    let sheet = table_sheet(&mut workbook)?;
    let mut cells = workbook.worksheet_cells_reader(&sheet).map_err(damaged)?;
    let mut next_cell = || loop {
        match cells.next_cell().map_err(damaged)? {
            Some(cell) if *cell.get_value() == DataRef::Empty => {}
            cell => return Ok::<_, Error>(cell.map(|cell| (cell.get_position(), text(cell.get_value())))),
        }
    };
    let mut waiting = next_cell()?;
    grid::read(|row: &mut Row| {
        let Some(((line, _), _)) = waiting else { return Ok(false) };
        (row.line, row.is_open_ended) = (u64::from(line) + 1, true);
        row.cells.clear();
        while let Some(((_, column), text)) = waiting.take_if(|((other, _), _)| *other == line) {
            (row.cells.len()..limits::COLUMNS.min(column as usize)).for_each(|_| row.cells.push_field(""));
            row.cells.push_field(&text);
            waiting = next_cell()?;
        }
        Ok(true)
    })
}

/// The first visible sheet that is not a page of notes: it has at least a tenth of the cells of the fullest.
fn table_sheet(workbook: &mut Workbook) -> Result<String> {
    let sheets = workbook.sheets_metadata().iter();
    let visible = sheets.filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible);
    let names: Vec<String> = visible.map(|sheet| sheet.name.clone()).collect();
    let mut sizes = vec![0; names.len()];
    for (name, size) in names.iter().zip(&mut sizes).filter(|_| names.len() > 1) {
        let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
        while let Some(cell) = cells.next_cell().map_err(damaged)? {
            *size += usize::from(*cell.get_value() != DataRef::Empty);
        }
    }
    let fullest = sizes.iter().copied().max().unwrap_or(0);
    let found = names.into_iter().zip(sizes).find(|(_, size)| 10 * size >= fullest);
    found.map(|(name, _)| name).ok_or_else(|| Error::Data("the workbook has no visible sheet".into()))
}

/// A cell as a CSV file would hold it.
fn text(value: &DataRef) -> String {
    match value {
        DataRef::DateTime(moment) if moment.is_datetime() => match moment.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        other => calamine::Data::from(other.clone()).to_string(),
    }
}

fn damaged(cause: XlsxError) -> Error {
    Error::Data(format!("this is not a readable .xlsx workbook: {cause}"))
}

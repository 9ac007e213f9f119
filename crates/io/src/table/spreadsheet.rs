//! Excel workbooks, read a cell at a time so that a stray far cell costs nothing.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use nuclet::data::limits;
use nuclet::{Error, Result, Table};

use super::grid::{self, Reading, Row};

type Workbook = Xlsx<BufReader<File>>;

/// With this many formulas, a stored 0 in each is a program's placeholder.
const MANY_FORMULAS: usize = 10;

pub(super) fn read(path: &Path, reading: Reading) -> Result<Table> {
    let mut workbook = Xlsx::new(BufReader::new(File::open(path).map_err(Error::io(path))?)).map_err(damaged)?;
    let sheet = table_sheet(&mut workbook)?;
    let merged = workbook.merge_cells_by_sheet_name(&sheet).map_err(damaged)?;
    let last_lines: HashMap<(u32, u32), u32> = merged.iter().map(|range| (range.start, range.end.0)).collect();
    let mut cells = workbook.worksheet_cells_reader(&sheet).map_err(damaged)?;
    let (mut formulas, mut zeros) = (0, 0);
    let mut next_cell = || loop {
        let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? else { return Ok(None) };
        match (cell.value, cell.formula) {
            (DataRef::Empty, None) => {}
            (DataRef::Empty, Some(_)) => {
                return Err(uncalculated(&format!("a formula in line {} has", cell.pos.0 + 1)));
            }
            (value, formula) => {
                formulas += usize::from(formula.is_some());
                zeros += usize::from(formula.is_some() && value == DataRef::Float(0.0));
                return Ok(Some((cell.pos, (text(&value), matches!(value, DataRef::Float(_))))));
            }
        }
    };
    let (mut waiting, mut next_line) = (next_cell()?, 0);
    // By column: a merged cell that fills the lines below it, and the last of those.
    let mut spanning: BTreeMap<u32, ((String, bool), u32)> = BTreeMap::new();
    let next_row = |row: &mut Row| {
        let Some(((line, _), _)) = waiting else { return Ok(false) };
        (row.line, row.is_open_ended) = (u64::from(line) + 1, true);
        row.gap += line.saturating_sub(std::mem::replace(&mut next_line, line.saturating_add(1))) as usize;
        spanning.retain(|_, (_, last)| *last >= line);
        let mut own = BTreeMap::new();
        while let Some((place, cell)) = waiting.take_if(|((other, _), _)| *other == line) {
            spanning.extend(last_lines.get(&place).map(|&last| (place.1, (cell.clone(), last))));
            own.insert(place.1, cell);
            waiting = next_cell()?;
        }
        own.extend(spanning.iter().map(|(&column, (cell, _))| (column, cell.clone())));
        row.cells.clear();
        row.numbers.clear();
        for (column, (text, is_number)) in own {
            (row.cells.len()..limits::COLUMNS.min(column as usize)).for_each(|_| row.cells.push_field(""));
            row.numbers.resize(row.cells.len(), false);
            row.numbers.push(is_number);
            row.cells.push_field(&text);
        }
        Ok(true)
    };
    let table = grid::read(next_row, reading)?;
    if zeros == formulas && formulas >= MANY_FORMULAS { Err(uncalculated("its formulas have")) } else { Ok(table) }
}

fn uncalculated(formulas: &str) -> Error {
    Error::Data(format!(
        "{formulas} no stored value: open the workbook in a spreadsheet and save it, or paste the formulas as values"
    ))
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
        DataRef::DateTime(span) if span.is_duration() || span.as_f64() < 1.0 => {
            // In seconds, to the millisecond that a spreadsheet keeps.
            ((span.as_f64() * 86_400_000.0).round() / 1000.0).to_string()
        }
        DataRef::DateTime(moment) => match moment.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, milli) => {
                let fraction = if milli > 0 { format!(".{milli:03}") } else { String::new() };
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}{fraction}")
            }
        },
        other => calamine::Data::from(other.clone()).to_string(),
    }
}

fn damaged(cause: XlsxError) -> Error {
    Error::Data(format!("this is not a readable .xlsx workbook: {cause}"))
}

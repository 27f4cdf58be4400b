//! Text in columns.

use console::{measure_text_width, style};

pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let header = header.map(|title| style(title).bold().to_string());
    let measured = |row: [String; N]| row.map(|cell| (measure_text_width(&cell), cell));
    let rows: Vec<_> = [header].into_iter().chain(rows).map(measured).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].0).max().unwrap_or(0));
    let mut text = String::new();
    for row in &rows {
        let start = text.len();
        for ((own, cell), width) in row.iter().zip(widths) {
            text.push_str(cell);
            text.extend(std::iter::repeat_n(' ', width - own + 2));
        }
        text.truncate(start + text[start..].trim_end().len());
        text.push('\n');
    }
    text
}

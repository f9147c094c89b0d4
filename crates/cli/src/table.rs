//! Text for people to read.

use std::io::{self, Write};

/// Writes rows with their columns aligned.
pub fn write<const N: usize>(out: &mut dyn Write, rows: &[[String; N]]) -> io::Result<()> {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    for row in rows {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        writeln!(out, "{}", cells.collect::<String>().trim_end())?;
    }
    Ok(())
}

/// A number of bytes in the largest unit that it fills.
pub fn size(bytes: u64) -> String {
    match bytes.checked_ilog(1024).unwrap_or(0).min(4) {
        0 => format!("{bytes} B"),
        power => {
            let unit = ["KiB", "MiB", "GiB", "TiB"][power as usize - 1];
            format!("{:.1} {unit}", bytes as f64 / 1024_f64.powi(power as i32))
        }
    }
}

#[test]
fn sizes_take_the_largest_unit() {
    let sizes = [0, 1023, 1024, 3 << 29, 1 << 50].map(size);
    assert_eq!(sizes, ["0 B", "1023 B", "1.0 KiB", "1.5 GiB", "1024.0 TiB"]);
}

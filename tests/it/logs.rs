//! However a log numbers and lists its parts, it gives their history or says why it cannot.

use crate::support::write;
use millrig::formats::{LogColumns, MeasuredLog};

/// Each pass's errors, and whether its tool was new, from rows made for parts 0 to 11.
fn history(
    heading: &str,
    parts: impl Iterator<Item = u32>,
    row: impl Fn(u32) -> String,
) -> millrig::Result<Vec<(Vec<f64>, bool)>> {
    let (folder, rows) =
        (tempfile::tempdir().unwrap(), parts.map(|part| format!("{},{part}.5\n", row(part))));
    let path = write(
        folder.path(),
        "log.csv",
        format!("{heading},error_um\n{}", rows.collect::<String>()),
    );
    let passes = MeasuredLog::read(&path, &LogColumns::default())?.series.remove(0).passes;
    Ok(passes.into_iter().map(|pass| (pass.errors_um, pass.new_tool)).collect())
}

#[test]
fn names_restarts_and_newest_first_give_the_plain_history() {
    let plain: Vec<_> =
        (0..12).map(|part| (vec![f64::from(part) + 0.5], part > 0 && part % 4 == 0)).collect();
    let rows: [fn(u32) -> String; 3] = [
        |part| format!("{},{}", part + 1, part / 4),
        |part| format!("P-{}a,T{}", part + 1, part / 4),
        |part| format!("{},{}", part % 4 + 1, part / 4),
    ];
    for row in rows {
        assert_eq!(history("pass,tool", 0..12, row).unwrap(), plain);
        assert_eq!(history("pass,tool", (0..12).rev(), row).unwrap(), plain);
    }
    assert_eq!(history("pass,tool", (0..12).map(|part| part * 5 % 12), rows[1]).unwrap(), plain);
}

#[test]
fn numbers_that_come_round_again_need_a_reason() {
    let unexplained = history("pass", 0..12, |part| (part % 4).to_string());
    assert!(unexplained.unwrap_err().to_string().contains("start again"));
    let points = history("pass,point", 0..12, |part| format!("{},{}", part % 4, part / 4));
    assert_eq!(points.unwrap()[1].0, [1.5, 5.5, 9.5]);
    let slip =
        history("pass", 0..12, |part| if part == 0 { "#REF!".into() } else { part.to_string() });
    assert!(slip.unwrap_err().to_string().contains("`#REF!` is no whole number"));
    let tangled = history("pass,tool", 0..12, |part| format!("{},{}", part / 2, part % 2));
    assert!(tangled.unwrap_err().to_string().contains("--series-column"));
}

#[test]
fn a_garbled_result_from_the_control_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(
        folder.path(),
        "print.txt",
        "Report 2.1\nPART 1 DEV 0.010\nPART 2 DEV 0.012\nPA#T 3 DEV 0.014\nPART 4 DEV 0.016\n",
    );
    assert!(
        MeasuredLog::read(&path, &LogColumns::default())
            .unwrap_err()
            .to_string()
            .contains("line 4 is garbled")
    );
}

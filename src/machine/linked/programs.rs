//! The NC programs that cut a shop's part under the rig.

use crate::link::{CUTS_MAX, Settings, Slot, Spelling};
use crate::machine::simulated::{Job, Shop};
use crate::process::Direction;
use crate::{Invalid, Result};

/// The part program O1000, the mailbox macro O9100 and the probing hand-over O9101, as one file.
pub fn programs(
    shop: &Shop,
    link: &Settings,
    spelling: Spelling,
    total_limit_um: f64,
) -> Result<String> {
    Invalid::unless(
        shop.jobs.len().max(shop.probe.points) <= CUTS_MAX,
        "the mailbox",
        format_args!("it holds {CUTS_MAX} cuts and as many probe points"),
    )?;
    let (mailbox, length) =
        (link.mailbox, |mm: f64| format!("{:.4}", mm * 1e3 / spelling.unit_um()));
    let cut = |(index, Job { setup, offset_number, .. }): (usize, &Job)| {
        let (radius_mm, side) = (
            setup.tool.radius_mm(),
            if setup.cut.direction == Direction::Down { 1.0 } else { -1.0 },
        );
        let probe = format!("G65 P9101 X{} Y{side:.1}", length(setup.cut.length_mm));
        let values = [
            ("counter", (mailbox.number(Slot::Tools) + index as i32).to_string()),
            ("rpm", format!("{:.0}", setup.cut.spindle_rpm)),
            ("start", length(-radius_mm - 2.0)),
            ("clear", length(side * (2.0 * radius_mm + setup.cut.radial_depth_mm))),
            ("depth", length(-setup.cut.axial_depth_mm)),
            ("above", length(5.0)),
            ("offset", offset_number.to_string()),
            ("cut", (index + 1).to_string()),
            ("side", if side > 0.0 { "41" } else { "42" }.into()),
            ("length", length(setup.cut.length_mm)),
            ("feed", length(60.0 * setup.cut.feed_mm_s(&setup.tool))),
            (
                "probe",
                if setup.cut.roughing { "(A ROUGHING CUT IS NOT PROBED)".into() } else { probe },
            ),
        ];
        mailbox.fill(include_str!("../../../hil/one-cut.nc"), &values)
    };
    let values = [
        ("unit", if spelling.inch { "20" } else { "21" }.into()),
        ("parts", shop.parts.to_string()),
        ("cuts", shop.jobs.iter().enumerate().map(cut).collect()),
    ];
    let part = mailbox.fill(include_str!("../../../hil/test-cut.nc"), &values);
    Ok(format!(
        "%\n{part}{}{}%\n",
        mailbox.macro_program(spelling, total_limit_um, link.wait_s),
        mailbox.probing_program(shop.probe.points)
    ))
}

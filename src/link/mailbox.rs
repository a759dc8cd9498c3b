//! The macro variables through which a part program and the rig talk, and the programs that use them.

use super::Spelling;

/// The most cuts in a part, and probe points on a wall.
pub const CUTS_MAX: usize = 20;
/// How many variables the mailbox takes.
pub const VARIABLES: i32 = 60;

/// What each variable holds, by its distance from the first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slot {
    /// Rig: the wear to set, as a total.
    Value,
    /// Rig: the wear that it expects to find.
    Expected,
    /// Rig: 0 to keep the offset, 1 to set it, 2 to call for a new tool.
    Action,
    /// Rig: 1 to probe the coming pass.
    Probe,
    /// Rig, last of all: the count of `Ready` that this answers.
    Answered,
    /// Rig: who has armed, or 0. The program waits only for an owner.
    Owner,
    /// Counts the program's waits.
    Ready,
    /// The count of the last wait that is over.
    Acknowledged,
    /// How it ended: 1 set, 0 kept, -1 timed out, -2 refused.
    Result,
    /// The coming cut, from 1.
    Cut,
    /// Counts passes begun.
    Started,
    /// Counts passes finished.
    Finished,
    /// The pass whose readings stand in the points.
    Probed,
    /// 1 once the program has ended.
    Ended,
    /// The offset number that the program would change.
    Register,
    /// The first of the errors at the probe points, in the control's unit.
    Points = 20,
    /// The first of the counts of tool changes, one for each cut.
    Tools = 40,
}

/// The number of the first variable.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize)]
pub struct Mailbox(pub i32);

impl Mailbox {
    /// A slot's variable.
    pub fn number(self, slot: Slot) -> i32 {
        self.0 + slot as i32
    }

    /// Fills in each `<Slot>` of a program with its variable's number, and each other `<name>`.
    pub fn fill(self, template: &str, others: &[(&str, String)]) -> String {
        use Slot::*;
        let slots = [
            Value,
            Expected,
            Action,
            Probe,
            Answered,
            Owner,
            Ready,
            Acknowledged,
            Result,
            Cut,
            Started,
            Finished,
            Probed,
            Ended,
            Register,
            Points,
            Tools,
        ];
        let text = others.iter().fold(template.to_string(), |text, (name, value)| {
            text.replace(&format!("<{name}>"), value)
        });
        slots.iter().fold(text, |text, &slot| {
            text.replace(&format!("<{slot:?}>"), &self.number(slot).to_string())
        })
    }

    /// The mailbox macro O9100 for a control. It refuses a wear beyond twice the total limit, which
    /// leaves room for what the register held at arming.
    pub fn macro_program(self, spelling: Spelling, total_limit_um: f64, wait_s: f64) -> String {
        let places = spelling.decimals as usize + 1;
        let others = [
            ("unit", if spelling.inch { "20" } else { "21" }.into()),
            ("wear", if spelling.memory_c { "12000" } else { "10000" }.into()),
            ("field", if spelling.memory_c { "13" } else { "11" }.into()),
            ("half", format!("{:.places$}", spelling.value(1) / 2.0)),
            (
                "limit",
                format!("{:.places$}", spelling.value(spelling.of_wall(2.0 * total_limit_um))),
            ),
            ("wait", format!("{:.0}", wait_s * 1e3)),
        ];
        self.fill(include_str!("../../hil/mailbox.nc"), &others)
    }

    /// The probing hand-over O9101.
    pub fn probing_program(self, points: usize) -> String {
        self.fill(include_str!("../../hil/probing.nc"), &[("points", points.to_string())])
    }
}

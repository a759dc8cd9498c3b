//! Gathers the rows of one series into passes, and puts those in the order in which they were cut.

use super::dates::by_date;
use super::series::{LoggedPass, LoggedSize, Series};
use crate::numeric::confidence::Tally;
use std::collections::{HashMap, HashSet};

/// This many rows in a row that come back to earlier passes are a stretch.
const STRETCH_MIN: usize = 3;

/// Why the order of a series cannot be told.
pub(super) enum Disorder {
    StartsAgain,
    Other(String),
}

/// The rows of one pass, taken together.
pub(super) struct Gathered {
    label: String,
    tool: String,
    /// Counts the changes of tool in the rows above it.
    round: usize,
    /// As its first row gives it, or empty.
    pub date: String,
    pub pass: LoggedPass,
    pub features: Vec<Tally>,
}

/// One series, row by row.
#[derive(Default)]
pub(super) struct History {
    name: String,
    /// Whether the reader numbered its passes, so that their dates know better.
    is_counted: bool,
    /// What its first measured row says of its size.
    pub size: Option<LoggedSize>,
    passes: Vec<Gathered>,
    /// The place of the latest pass with each label.
    places: HashMap<String, usize>,
    /// The tools so far.
    tools: HashSet<String>,
    /// The place and the tool of the row before.
    last_place: usize,
    last_tool: String,
    /// How often rows came back to an earlier pass, and how often to one before that of the row above.
    returns: usize,
    restarts: usize,
    /// A pass whose rows go back and forth between tools.
    tangled: Option<String>,
}

/// A label such as `P-07a`, as its first number and the text around that.
fn numbered(label: &str) -> Option<(u64, [&str; 2])> {
    let (before, rest) = label.split_at(label.find(|c: char| c.is_ascii_digit())?);
    let (digits, after) =
        rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    Some((digits.parse().ok()?, [before, after]))
}

impl History {
    pub fn new(name: &str, is_counted: bool) -> Self {
        Self { name: name.into(), is_counted, ..Self::default() }
    }

    /// Whether its passes are plain numbers, as far as it is known.
    pub fn is_numbered(&self) -> bool {
        self.passes.len() > 1 && self.passes[0].label.parse::<u64>().is_ok()
    }

    /// The pass that a row belongs to. The same label under another tool is another pass.
    pub fn pass(&mut self, label: String, tool: String, features: usize) -> &mut Gathered {
        let known = self.places.get(&label).copied();
        let same = |place: &usize| {
            [&tool, &self.passes[*place].tool].iter().any(|tool| tool.is_empty())
                || self.passes[*place].tool == tool
        };
        let place = known.filter(same).unwrap_or(self.passes.len());
        if place < self.passes.len() {
            self.returns += usize::from(place != self.last_place);
            self.restarts += usize::from(place < self.last_place);
        } else {
            let is_new = !tool.is_empty() && tool != self.last_tool;
            let round = self.passes.last().map_or(0, |before| before.round) + usize::from(is_new);
            if known.is_some() && is_new && self.tools.contains(&tool) {
                self.tangled.get_or_insert(label.clone());
            }
            self.tools.insert(tool.clone());
            self.places.insert(label.clone(), place);
            let pass = LoggedPass { offset_um: f64::NAN, ..LoggedPass::default() };
            self.passes.push(Gathered {
                label,
                tool: String::new(),
                round,
                date: String::new(),
                pass,
                features: vec![Tally::default(); features],
            });
        }
        self.last_place = place;
        if !tool.is_empty() {
            self.passes[place].tool.clone_from(&tool);
            self.last_tool = tool;
        }
        &mut self.passes[place]
    }

    /// The places of the passes from the earliest date on, if all have dates.
    fn by_date(&self) -> Result<Option<Vec<usize>>, String> {
        by_date(&Vec::from_iter(self.passes.iter().map(|gathered| gathered.date.as_str())))
    }

    /// Sorts passes that have names and no numbers, and says how.
    fn order_named(&mut self) -> Result<&'static str, Disorder> {
        let Some(order) = self.by_date().map_err(Disorder::Other)? else {
            return Ok(
                "the passes have names and no dates, and were taken to be cut in the order of their rows",
            );
        };
        let mut passes = Vec::from_iter(self.passes.drain(..).map(Some));
        self.passes.extend(order.into_iter().filter_map(|place| passes[place].take()));
        Ok("the passes have no numbers, and were put in the order of their dates")
    }

    /// Numbers and sorts the passes, or says why their order cannot be told.
    fn order(&mut self, has_points: bool, notes: &mut Vec<String>) -> Result<(), Disorder> {
        if let Some(label) = &self.tangled {
            return Err(Disorder::Other(format!(
                "pass {label} has rows of several tools; if each cuts its own wall, \
                 add --series-column with the tool's column"
            )));
        }
        // Long stretches of rows that revisit passes are a second history, and no further points.
        if !has_points && self.returns >= STRETCH_MIN * self.restarts.max(1) {
            return Err(Disorder::StartsAgain);
        }
        let odd: Vec<_> =
            self.passes.iter().filter(|gathered| gathered.label.parse::<u64>().is_err()).collect();
        if let Some(first) = odd.first().filter(|_| 2 * odd.len() < self.passes.len()) {
            let problem =
                format!("the passes are numbered, but `{}` is no whole number", first.label);
            return Err(Disorder::Other(problem));
        }
        let numbers: Option<Vec<_>> =
            self.passes.iter().map(|gathered| numbered(&gathered.label)).collect();
        let numbers = numbers.filter(|all| all.iter().all(|one| one.1 == all[0].1));
        let numbers: Option<Vec<u64>> = numbers.map(|all| all.iter().map(|one| one.0).collect());
        let dates_differ = matches!(self.by_date(), Ok(Some(order)) if !order.is_sorted());
        let numbers = numbers.filter(|_| !(self.is_counted && dates_differ));
        let restarts = self.places.len() < self.passes.len();
        for (gathered, &number) in self.passes.iter_mut().zip(numbers.iter().flatten()) {
            gathered.pass.pass = number;
        }
        // Numbers that mostly fall are listed newest first, and so are the tools.
        let falls =
            self.passes.windows(2).filter(|pair| pair[0].pass.pass > pair[1].pass.pass).count();
        let way = i64::from(restarts) * if 2 * falls > self.passes.len() { -1 } else { 1 };
        self.passes.sort_by_key(|gathered| (way * gathered.round as i64, gathered.pass.pass));
        if restarts {
            let note = "the pass numbers start again with each tool, and were counted on; if the tools cut \
                different walls, give --series-column";
            notes.push(note.into());
        } else if numbers.is_none() {
            notes.push(self.order_named()?.into());
        } else if let Ok(Some(order)) = self.by_date()
            && order.first() > order.last()
        {
            notes.push(
                "the dates fall as the numbers of the passes rise; the numbers gave the order"
                    .into(),
            );
        }
        if restarts || numbers.is_none() {
            for (gathered, place) in self.passes.iter_mut().zip(1..) {
                gathered.pass.pass = place;
            }
        }
        Ok(())
    }

    /// The series. Of each pass's features, the first `late` are known only once it is cut.
    pub fn finish(
        mut self,
        late: usize,
        has_points: bool,
        notes: &mut Vec<String>,
    ) -> Result<Series, Disorder> {
        self.order(has_points, notes)?;
        let mut tool = String::new();
        let mut offset_um = 0.0;
        let complete = |Gathered { mut pass, tool: its, features, .. }: Gathered| {
            // A blank tool or offset is the one above it.
            if !its.is_empty() {
                pass.new_tool = !tool.is_empty() && its != tool;
                tool = its;
            }
            if !pass.offset_um.is_nan() {
                offset_um = pass.offset_um;
            }
            pass.features = features.iter().map(Tally::mean).collect();
            LoggedPass { offset_um, early_features: pass.features.split_off(late), ..pass }
        };
        Ok(Series {
            name: self.name,
            size: self.size.unwrap_or_default(),
            passes: self.passes.into_iter().map(complete).collect(),
        })
    }
}

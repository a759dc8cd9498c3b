//! An agent's XML documents.

use super::observation::{Form, Observation};
use crate::formats::common::moment::time_s;
use crate::formats::common::text::parse_xml;
use roxmltree::Node;

/// The elements of a condition's states, and that of a message.
const REPORTS: [&str; 5] = ["Normal", "Warning", "Fault", "Unavailable", "Message"];

/// A reply to `/current` or `/sample`.
#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    /// What has changed.
    Streams {
        /// Changes when the agent restarts.
        instance: u64,
        /// Where the next request starts.
        next_sequence: u64,
        /// In the order in which they happened.
        observations: Vec<Observation>,
    },
    /// The agent's error code, such as `OUT_OF_RANGE`.
    Refused(String),
}

fn observation(node: Node) -> Option<Observation> {
    let element = node.tag_name().name();
    let (kind, form) = match element.strip_suffix("TimeSeries") {
        Some(kind) => {
            let rate_hz = node.attribute("sampleRate").and_then(|text| text.parse().ok());
            (kind, Form::Series { rate_hz })
        }
        None if REPORTS.contains(&element) => (element, Form::Report),
        None => (element, Form::Plain),
    };
    let name = node.attribute("name");
    let id = node.attribute("dataItemId");
    Some(Observation {
        sequence: node.attribute("sequence")?.parse().ok()?,
        time_s: time_s(node.attribute("timestamp")?)?,
        id: id.or(name)?.into(),
        name: name.or(id)?.into(),
        kind: kind.into(),
        form,
        value: node.text().unwrap_or_default().trim().into(),
    })
}

/// Reads a document of any version.
pub fn parse(xml: &str) -> Result<Reply, String> {
    let document = parse_xml(xml)?;
    let attribute = |name: &str| document.descendants().find_map(|node| node.attribute(name));
    match document.root_element().tag_name().name() {
        "MTConnectStreams" => {}
        "MTConnectError" => {
            return Ok(Reply::Refused(attribute("errorCode").unwrap_or_default().into()));
        }
        other => {
            return Err(format!(
                "it is an {other} document, which holds no observations; use one from /current or /sample"
            ));
        }
    }
    let mut observations: Vec<Observation> =
        document.descendants().filter_map(observation).collect();
    observations.sort_by_key(|observation| observation.sequence);
    let whole = |name| attribute(name).and_then(|text| text.parse().ok()).unwrap_or(0);
    Ok(Reply::Streams {
        instance: whole("instanceId"),
        next_sequence: whole("nextSequence"),
        observations,
    })
}

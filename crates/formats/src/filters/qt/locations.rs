//! Where a program uses a message. A `<location>` may leave out its file, and give its line as a distance from the one
//! before, so adding or removing a message can change what those after it mean.

use std::collections::HashMap;

use super::file::escaped;
use crate::xml::Element;

/// A place in a program's source code.
#[derive(PartialEq)]
pub(super) struct Location<'a> {
    file: &'a str,
    line: Option<i64>,
}

/// What the locations so far leave for a relative one to start from.
#[derive(Default)]
pub(super) struct Cursor<'a> {
    /// The file of the previous message's first location.
    first_file: &'a str,
    /// The file of the previous location in the present message, if it has had one.
    file: Option<&'a str>,
    /// For each file, the last line that was given as a distance.
    lines: HashMap<&'a str, i64>,
}

impl<'a> Cursor<'a> {
    /// The places of the next message's locations.
    pub fn read(&mut self, message: &'a Element) -> Vec<Location<'a>> {
        self.start_message();
        let read = |element| {
            let location = self.meaning(element);
            self.pass(&location, has_distance(element));
            location
        };
        message.all("location").map(read).collect()
    }

    pub fn start_message(&mut self) {
        self.file = None;
    }

    /// Passes an element that is to mean `location`, and returns a new one if it would not.
    pub fn corrected(&mut self, element: &'a Element, location: &Location<'a>) -> Option<String> {
        if self.meaning(element) != *location {
            return Some(self.written(location, has_distance(element) || location.line.is_none()));
        }
        self.pass(location, has_distance(element));
        None
    }

    /// The element for the next location.
    pub fn written(&mut self, location: &Location<'a>, is_relative: bool) -> String {
        let Location { file, line } = *location;
        let names_file = !is_relative || file != self.file.unwrap_or(self.first_file);
        let name = if names_file { format!(" filename=\"{}\"", escaped(file)) } else { String::new() };
        let line = match line {
            Some(line) if is_relative => format!(" line=\"{:+}\"", line.saturating_sub(self.last_line(file))),
            Some(line) => format!(" line=\"{line}\""),
            None => String::new(),
        };
        self.pass(location, is_relative);
        format!("<location{name}{line}/>")
    }

    fn meaning(&self, element: &'a Element) -> Location<'a> {
        let file = element.get("filename").or(self.file).unwrap_or(self.first_file);
        let start = if has_distance(element) { self.last_line(file) } else { 0 };
        Location { file, line: element.get("line").and_then(|line| start.checked_add(line.parse().ok()?)) }
    }

    fn last_line(&self, file: &str) -> i64 {
        self.lines.get(file).copied().unwrap_or(0)
    }

    fn pass(&mut self, location: &Location<'a>, is_relative: bool) {
        if self.file.replace(location.file).is_none() {
            self.first_file = location.file;
        }
        self.lines.extend(location.line.filter(|_| is_relative).map(|line| (location.file, line)));
    }
}

/// Whether a location depends on those before it.
pub(super) fn is_relative(location: &Element) -> bool {
    has_distance(location) || location.get("filename").is_none()
}

fn has_distance(location: &Element) -> bool {
    location.get("line").is_some_and(|line| line.starts_with(['+', '-']))
}

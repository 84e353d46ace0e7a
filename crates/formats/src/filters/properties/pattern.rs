//! The patterns of `java.text.MessageFormat`: `It''s {0}`, `'{'` and `{0,choice,0#none|1#some}`.

/// A message, as `MessageFormat` would read it. An apostrophe that stands alone is taken for text, as its writer meant.
#[derive(Default)]
pub(super) struct Pattern {
    pub nodes: Vec<Node>,
    pub has_argument: bool,
    /// How many apostrophes are written twice.
    pub doubled: usize,
    /// How many apostrophes are written once, and would be lost in `MessageFormat`.
    pub single: usize,
}

pub(super) enum Node {
    /// Text, in which an apostrophe is one character. It includes the plain arguments, such as `{0}`.
    Text(String),
    /// A quotation of braces, as it is written.
    Quoted(String),
    /// An argument that must not be taken for text, as it is written.
    Argument(String),
    Choice {
        /// All that is written before the first branch, such as `{0,choice,`.
        head: String,
        branches: Vec<Branch>,
    },
}

/// One branch of a choice.
pub(super) struct Branch {
    /// The limit and its sign, such as `1#`.
    pub limit: String,
    pub nodes: Vec<Node>,
}

impl Pattern {
    /// `None` if `MessageFormat` would reject the text.
    pub fn of(text: &str) -> Option<Self> {
        let mut pattern = Self::default();
        let mut rest = text;
        while let Some(at) = rest.find(['\'', '{']) {
            pattern.add_text(&rest[..at]);
            rest = &rest[at..];
            let length = if rest.starts_with('{') { pattern.add_argument(rest)? } else { pattern.add_quote(rest) };
            rest = &rest[length..];
        }
        pattern.add_text(rest);
        Some(pattern)
    }

    fn add_text(&mut self, more: &str) {
        match self.nodes.last_mut() {
            Some(Node::Text(text)) => *text += more,
            _ => self.nodes.push(Node::Text(more.to_owned())),
        }
    }

    /// Adds what the apostrophe at the start of `text` begins, and gives its length.
    fn add_quote(&mut self, text: &str) -> usize {
        if let Some(length) = quotation(text) {
            self.nodes.push(Node::Quoted(text[..length].to_owned()));
            return length;
        }
        let is_doubled = text.starts_with("''");
        *(if is_doubled { &mut self.doubled } else { &mut self.single }) += 1;
        self.add_text("'");
        1 + usize::from(is_doubled)
    }

    /// Adds the argument at the start of `text`, and gives its length.
    fn add_argument(&mut self, text: &str) -> Option<usize> {
        let written = &text[..argument_length(text)?];
        let mut parts = written[1..written.len() - 1].splitn(3, ',');
        parts.next().filter(|index| !index.is_empty() && index.bytes().all(|digit| digit.is_ascii_digit()))?;
        let kind = parts.next().unwrap_or_default().trim().to_ascii_lowercase();
        let style = parts.next().unwrap_or_default();
        self.has_argument = true;
        match &*kind {
            "choice" if let Some(branches) = branches(style) => {
                let head = written[..written.len() - 1 - style.len()].to_owned();
                self.nodes.push(Node::Choice { head, branches });
            }
            "" | "number" | "date" | "time" if !written.contains([' ', '\'', '#']) => self.add_text(written),
            "" | "number" | "date" | "time" | "choice" => self.nodes.push(Node::Argument(written.to_owned())),
            _ => return None,
        }
        Some(written.len())
    }
}

/// The length of a quotation of braces at the start of `text`. `'{0}'` is more often meant as an argument.
fn quotation(text: &str) -> Option<usize> {
    if !matches!(text.as_bytes(), [_, b'{' | b'}', next, ..] if !next.is_ascii_digit()) {
        return None;
    }
    let mut end = 1;
    loop {
        end += text[end..].find('\'')? + 1;
        if !text[end..].starts_with('\'') {
            return Some(end);
        }
        end += 1;
    }
}

/// The length of the argument at the start of `text`, through the brace that closes it.
fn argument_length(text: &str) -> Option<usize> {
    let mut depth = 0;
    let mut is_quoted = false;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'\'' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'{' => depth += 1,
            b'}' if depth == 1 => return Some(at + 1),
            b'}' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// The branches of a choice. `None` if one has a quotation or another choice, so that the whole is copied.
fn branches(style: &str) -> Option<Vec<Branch>> {
    let has_choice = style.split(',').skip(1).any(|part| part.trim().eq_ignore_ascii_case("choice"));
    if has_choice || style.replace("''", "").contains('\'') {
        return None;
    }
    let branch = |written: &str| {
        let (at, sign) = written.match_indices(['#', '<', '≤']).next()?;
        let (limit, body) = written.split_at(at + sign.len());
        // A branch that has an argument is unquoted twice.
        let nodes = Pattern::of(&body.replace("''''", "''"))?.nodes;
        Some(Branch { limit: limit.to_owned(), nodes })
    };
    style.split('|').map(branch).collect()
}

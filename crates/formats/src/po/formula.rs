//! The C expression after `plural=`.

/// The most bytes of a formula, which bounds the depth of recursion. The longest rules in use, such as Cornish's, are
/// under 500.
const MAX_BYTES: usize = 1000;

/// C's binary operators, from the loosest binding to the tightest. Within a level, `<=` must be tried before `<`.
const OPERATORS: [&[&str]; 6] =
    [&["||"], &["&&"], &["==", "!="], &["<=", ">=", "<", ">"], &["+", "-"], &["*", "/", "%"]];

pub(super) enum Formula {
    N,
    Number(u64),
    Not(Box<Formula>),
    Binary(&'static str, Box<[Formula; 2]>),
    Choice(Box<[Formula; 3]>),
}

impl Formula {
    pub fn parse(text: &str) -> Option<Self> {
        let mut rest = Some(text).filter(|text| text.len() <= MAX_BYTES)?;
        choice(&mut rest).filter(|_| rest.trim().is_empty())
    }

    /// The formula's value for `n`. `None` if it divides by zero.
    pub fn value(&self, n: u64) -> Option<u64> {
        match self {
            Self::N => Some(n),
            Self::Number(number) => Some(*number),
            Self::Not(inner) => Some(u64::from(inner.value(n)? == 0)),
            Self::Choice(parts) => parts[if parts[0].value(n)? != 0 { 1 } else { 2 }].value(n),
            Self::Binary(operator, sides) => {
                let left = sides[0].value(n)?;
                let right = || sides[1].value(n);
                Some(match *operator {
                    "||" => u64::from(left != 0 || right()? != 0),
                    "&&" => u64::from(left != 0 && right()? != 0),
                    "==" => u64::from(left == right()?),
                    "!=" => u64::from(left != right()?),
                    "<=" => u64::from(left <= right()?),
                    ">=" => u64::from(left >= right()?),
                    "<" => u64::from(left < right()?),
                    ">" => u64::from(left > right()?),
                    "+" => left.wrapping_add(right()?),
                    "-" => left.wrapping_sub(right()?),
                    "*" => left.wrapping_mul(right()?),
                    "/" => left.checked_div(right()?)?,
                    _ => left.checked_rem(right()?)?,
                })
            }
        }
    }
}

fn eat(rest: &mut &str, token: &str) -> bool {
    rest.trim_ascii_start().strip_prefix(token).map(|after| *rest = after).is_some()
}

fn choice(rest: &mut &str) -> Option<Formula> {
    let condition = binary(rest, 0)?;
    if !eat(rest, "?") {
        return Some(condition);
    }
    let then = choice(rest).filter(|_| eat(rest, ":"))?;
    Some(Formula::Choice(Box::new([condition, then, choice(rest)?])))
}

/// Reads operands joined by operators of level `loosest` or tighter.
fn binary(rest: &mut &str, loosest: usize) -> Option<Formula> {
    let mut left = operand(rest)?;
    while let Some((level, operator)) = (loosest..OPERATORS.len())
        .find_map(|level| Some((level, *OPERATORS[level].iter().find(|operator| eat(rest, operator))?)))
    {
        left = Formula::Binary(operator, Box::new([left, binary(rest, level + 1)?]));
    }
    Some(left)
}

fn operand(rest: &mut &str) -> Option<Formula> {
    if eat(rest, "n") {
        Some(Formula::N)
    } else if eat(rest, "!") {
        Some(Formula::Not(Box::new(operand(rest)?)))
    } else if eat(rest, "(") {
        choice(rest).filter(|_| eat(rest, ")"))
    } else {
        let text = rest.trim_ascii_start();
        let (digits, after) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        *rest = after;
        digits.parse().ok().map(Formula::Number)
    }
}

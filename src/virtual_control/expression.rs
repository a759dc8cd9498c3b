//! The expressions of custom macro B, as far as the rig's programs use them.

/// A number, or a vacant variable, which counts as 0 in arithmetic.
pub(super) type Value = Option<f64>;

/// Reads through one block, which has no spaces.
pub(super) struct Reader<'a> {
    pub rest: &'a str,
    pub variable: &'a dyn Fn(i32) -> Value,
}

impl Reader<'_> {
    pub fn eat(&mut self, word: &str) -> bool {
        self.rest.strip_prefix(word).map(|rest| self.rest = rest).is_some()
    }

    /// The number of a variable, after its `#`.
    pub fn number(&mut self) -> Option<i32> {
        Some(self.factor()?.unwrap_or(0.0).round() as i32)
    }

    /// A number, a variable or a bracket. `None` if there is none here.
    pub fn factor(&mut self) -> Option<Value> {
        if self.eat("-") {
            return Some(self.factor()?.map(|value| -value));
        }
        if self.eat("#") {
            return Some((self.variable)(self.number()?));
        }
        if self.eat("ABS") {
            return Some(Some(self.factor()?.unwrap_or(0.0).abs()));
        }
        if self.eat("[") {
            return self.comparison().filter(|_| self.eat("]"));
        }
        let (digits, rest) = self.rest.split_at(
            self.rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(self.rest.len()),
        );
        self.rest = rest;
        digits.parse().ok().map(Some)
    }

    fn chain(&mut self, signs: [&str; 2], next: fn(&mut Self) -> Option<Value>) -> Option<Value> {
        let mut left = next(self)?;
        while let Some(sign) = signs.into_iter().find(|sign| self.eat(sign)) {
            let (a, b) = (left.unwrap_or(0.0), next(self)?.unwrap_or(0.0));
            left = Some([a + b, a - b, a * b, a / b]["+-*/".find(sign)?]);
        }
        Some(left)
    }

    /// A whole expression. A comparison is 1 or 0, and tells vacant from 0 only under EQ and NE.
    pub fn comparison(&mut self) -> Option<Value> {
        let sum = |reader: &mut Self| {
            reader.chain(["+", "-"], |reader| reader.chain(["*", "/"], Self::factor))
        };
        let left = sum(self)?;
        let Some(test) =
            ["EQ", "NE", "GT", "GE", "LT", "LE"].iter().position(|test| self.eat(test))
        else {
            return Some(left);
        };
        let right = sum(self)?;
        let (a, b) = (left.unwrap_or(0.0), right.unwrap_or(0.0));
        Some(Some([left == right, left != right, a > b, a >= b, a < b, a <= b][test].into()))
    }
}

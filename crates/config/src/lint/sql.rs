//! Enough of a look at a query to tell how it uses a watermark.
//!
//! The text may be any database's SQL, or DataWeave that builds it, so this reads words and parses nothing.

/// A query in lower case, without quotes or comments.
pub(super) struct Query {
    words: Vec<String>,
}

/// `column > :parameter`
#[derive(Debug, PartialEq, Eq)]
pub(super) struct LowerBound<'a> {
    pub column: &'a str,
    /// Whether rows that equal the parameter are left out, with no second column to tell them apart.
    pub drops_ties: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Order {
    Ascending,
    Descending,
}

impl Query {
    pub fn read(text: &str) -> Self {
        let is_script = text.starts_with("#[");
        let in_word = |c: char| c.is_alphanumeric() || "_.".contains(c);
        let text = text.to_lowercase();
        let (mut words, mut rest, mut is_quoted) = (Vec::new(), text.as_str(), false);
        while let Some(first) = rest.chars().next() {
            let tail = &rest[first.len_utf8()..];
            let run_of = |test: &dyn Fn(char) -> bool| rest.len() - tail.trim_start_matches(test).len();
            let through = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
            is_quoted ^= first == '\'' && !is_script;
            let (length, is_word) = match first {
                '-' if tail.starts_with('-') && !is_script && !is_quoted => (through("\n"), false),
                '/' if tail.starts_with('*') && !is_quoted => (through("*/"), false),
                ':' if tail.starts_with(':') => (2, false),
                '<' | '>' | '=' | '!' => (run_of(&|c| "<>=".contains(c)), true),
                '(' | ')' | ',' => (1, true),
                _ if first == ':' || in_word(first) => (run_of(&in_word), true),
                _ => (first.len_utf8(), false),
            };
            words.extend(is_word.then(|| rest[..length].to_owned()));
            rest = &rest[length..];
        }
        Self { words }
    }

    /// With a parameter for each expression that passes the test, and a plain word for any other.
    pub fn read_mule_3<'s>(sql: &'s str, is_mark: impl Fn(&'s str) -> bool) -> Self {
        let mut parts = sql.split("#[");
        let mut query = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let mut open = 1;
            let end = part.find(|c| {
                open += i32::from(c == '[') - i32::from(c == ']');
                open == 0
            });
            let (expression, rest) = part.split_at(end.unwrap_or(part.len()));
            query.extend([if is_mark(expression) { " :mark " } else { " other " }, rest]);
        }
        Self::read(&query)
    }

    fn word(&self, index: usize) -> &str {
        self.words.get(index).map_or("", String::as_str)
    }

    pub fn lower_bounds(&self) -> Vec<LowerBound<'_>> {
        /// Enough for any condition, and it keeps the search for ties quick.
        const MAX_BOUNDS: usize = 20;
        (1..self.words.len()).filter_map(|at| self.lower_bound(at)).take(MAX_BOUNDS).collect()
    }

    fn lower_bound(&self, at: usize) -> Option<LowerBound<'_>> {
        let (before, sign, after) = (self.word(at - 1), self.word(at), self.word(at + 1));
        let column = match sign {
            ">" | ">=" | "between" if self.takes_parameter(at) => {
                self.word(at.checked_sub(if before == ")" { 2 } else { 1 })?)
            }
            "<" | "<=" if is_parameter(before) => after,
            _ => return None,
        };
        let column = unqualified(column);
        let compares_pairs = before == ")" && after == "(";
        let handles_equal =
            |at| self.word(at) == "=" && unqualified(self.word(at - 1)) == column && self.takes_parameter(at);
        let drops_ties = sign.len() == 1 && !compares_pairs && !(1..self.words.len()).any(handles_equal);
        Some(LowerBound { column, drops_ties })
    }

    /// Whether a parameter follows the sign, perhaps inside a cast or a function.
    fn takes_parameter(&self, sign: usize) -> bool {
        let operand = (sign + 1..sign + 8).map(|at| self.word(at));
        operand.take_while(|word| !["and", "or", "order", "group", "limit", "fetch"].contains(word)).any(is_parameter)
    }

    /// `LIMIT`, `FETCH FIRST`, `TOP` or `ROWNUM`.
    pub fn is_limited(&self) -> bool {
        (0..self.words.len()).any(|at| {
            let next = self.word(at + 1);
            let is_amount = next == "(" || is_parameter(next) || next.starts_with(|c: char| c.is_ascii_digit());
            match self.word(at) {
                "limit" | "top" => is_amount,
                "rownum" => next.starts_with('<'),
                "fetch" => matches!(next, "first" | "next"),
                _ => false,
            }
        })
    }

    /// How the rows are sorted, if first of all by this column. A column's number is taken to mean it.
    pub fn order(&self, column: &str) -> Option<Order> {
        let at = self.words.windows(2).rposition(|pair| pair == ["order", "by"])? + 2;
        // A quoted name leaves its table's name as a word of its own.
        let at = (at..at + 3).find(|&at| !self.word(at).ends_with('.') && !self.word(at + 1).starts_with('.'))?;
        let key = unqualified(self.word(at));
        (key == column || key.parse::<u8>().is_ok())
            .then(|| if self.word(at + 1) == "desc" { Order::Descending } else { Order::Ascending })
    }
}

fn is_parameter(word: &str) -> bool {
    (word.starts_with(':') && word[1..].starts_with(|c: char| !c.is_ascii_digit()))
        || ["vars.", "payload"].iter().any(|input| word.starts_with(input))
}

fn unqualified(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_column_that_is_bounded() {
        for (text, expected) in [
            ("select * from t where Stamp>:since", Some(true)),
            (r#"select * from t where "t"."stamp" > cast(:since as timestamp)"#, Some(true)),
            ("select * from t where date(t.`stamp`) > :since::date", Some(true)),
            ("select * from t where :since < stamp", Some(true)),
            (r#"#[output text/plain --- "select * from t where stamp > '$(vars.since)'"]"#, Some(true)),
            ("select * from t where note <> '--' and stamp > :since", Some(true)),
            ("select * from t where stamp between :since and :until", Some(false)),
            ("select * from t where stamp >= :since", Some(false)),
            ("select * from t where stamp > :since or (stamp = :since and id > :id)", Some(false)),
            ("select * from t where (id, stamp) > (:id, :since)", Some(false)),
            ("select * from t where stamp > '2026-01-01 10:00:00' and id = :id", None),
            ("select * from t where stamp <> :since -- stamp > :since", None),
            ("select * from t /* where stamp > :since */", None),
            (") > :", None),
        ] {
            let query = Query::read(text);
            let expected = expected.map(|drops_ties| LowerBound { column: "stamp", drops_ties });
            assert_eq!(query.lower_bounds().into_iter().next(), expected, "{text}");
        }
    }

    #[test]
    fn knows_each_way_to_limit_rows() {
        for text in ["LIMIT 100", "limit :size", "fetch first 5 rows only", "select top (5) *", "limit $(vars.n)"] {
            assert!(Query::read(text).is_limited(), "{text}");
        }
        for text in ["select credit_limit from t", "where kind = 'limit' order by a", "-- limit 5"] {
            assert!(!Query::read(text).is_limited(), "{text}");
        }
    }

    #[test]
    fn only_the_first_sort_key_counts() {
        let order = |text| Query::read(text).order("stamp");
        assert_eq!(order("ORDER BY t.stamp, id DESC"), Some(Order::Ascending));
        assert_eq!(order(r#"order by "t"."stamp" desc"#), Some(Order::Descending));
        assert_eq!(order("order by id, stamp"), None);
        assert_eq!(order("select stamp from t"), None);
    }
}

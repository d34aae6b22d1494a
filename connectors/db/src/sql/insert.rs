//! An `INSERT` of one row, which can be stretched to many.
//!
//! Only the text is judged here. What the table does on an insert is for each driver to look up.

use std::fmt::Write;

use super::{Dialect, Name, Template, Token, tokens};

/// Functions that read no table and keep no state, and words that can stand before a bracket.
const HARMLESS: &str = "abs and as bigint binary case cast char character coalesce concat conflict \
    current_date current_time current_timestamp date datetime decimal default else end false from gen_random_uuid \
    greatest if ifnull in is least left localtimestamp lower not now null nullif numeric or round row set signed \
    str_to_date substr substring then time timestamp timestamptz to_date to_timestamp trim true unsigned upper uuid \
    value values varchar when where";

/// Words that begin a query, take a sequence's number or ask for a result.
const HARMFUL: &str = "select table with next nextval previous currval returning";

/// What becomes of a row whose key is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Conflict {
    Fails,
    IsSkipped,
    Updates,
}

#[derive(Debug)]
pub(crate) struct Insert {
    pub table: Name,
    pub conflict: Conflict,
    dialect: Dialect,
    /// What comes before `VALUES`.
    head: String,
    /// The bracketed row, cut at each parameter.
    row: Vec<String>,
    /// Whether the row has `DEFAULT`, or may leave a parameter unread, which then would not be checked.
    needs_values: bool,
    tail: String,
}

impl Insert {
    /// `None` unless each row means in a many-row statement what it means alone.
    pub fn parse(template: &Template, dialect: Dialect) -> Option<Self> {
        let sql = template.sql.as_str();
        // MySQL runs what such a comment holds.
        if dialect == Dialect::Sqlite || sql.contains("/*!") || sql.contains("/*M!") {
            return None;
        }
        let mut end = 0;
        let all: Vec<Piece> = tokens(sql, dialect)
            .map(|(token, text)| {
                end += text.len();
                Piece { token, text, start: end - text.len(), end }
            })
            .filter(|piece| piece.token != Token::Blank)
            .collect();

        let rest = after(&all, "insert")?;
        let ignoring = after(rest, "ignore");
        let rest = after(ignoring.unwrap_or(rest), "into")?;
        let (name, rest) = rest.split_at(rest.iter().position(|piece| piece.is_among("( as values value"))?);
        let rest = after(rest, "as").map_or(Some(rest), |alias| alias.get(1..))?;
        let rest = bracketed(rest).map_or(rest, |(_, rest)| rest);
        let (keyword, (row, tail)) = (rest.first()?, bracketed(after(rest, "values value")?)?);

        // A name in MySQL's row can be a column or a variable.
        let is_known = |piece: &Piece| dialect == Dialect::Postgres || !piece.is_name() || piece.is_among(HARMLESS);
        let is_plain = name.iter().enumerate().all(|(at, piece)| (at % 2 == 1) == (piece.text == "."))
            && row.iter().all(is_known)
            && is_harmless(row)
            && is_harmless(tail)
            && tail.first().is_none_or(|piece| piece.is_among("on as"));
        let conflict = match (ignoring.is_some(), tail.iter().any(|piece| piece.is_among("update"))) {
            (true, true) => return None,
            (false, true) => Conflict::Updates,
            (false, false) if tail.is_empty() => Conflict::Fails,
            _ => Conflict::IsSkipped,
        };

        let sign = if dialect == Dialect::Postgres { "$" } else { "?" };
        let (start, end) = (row.first()?.start, row.last()?.end);
        let (mut parts, mut from) = (Vec::new(), start);
        for pair in row.windows(2).filter(|pair| pair[0].text == sign) {
            parts.push(sql.get(from..pair[0].start)?.to_owned());
            from = pair[usize::from(dialect == Dialect::Postgres)].end;
        }
        parts.push(sql.get(from..end)?.to_owned());
        let has_all_parameters = parts.len() > 1
            && parts.len() == template.parameters.len() + 1
            && all.iter().filter(|piece| piece.text == sign).count() == template.parameters.len();
        let table = Name::parse(&name.iter().map(|piece| piece.text).collect::<String>()).ok()?;
        (is_plain && has_all_parameters).then(|| Self {
            table,
            conflict,
            dialect,
            head: sql[..keyword.start].into(),
            row: parts,
            needs_values: row.iter().any(|piece| piece.is_among("default coalesce case and or in")),
            tail: sql[end..].into(),
        })
    }

    /// The number of parameters in each row.
    pub fn width(&self) -> usize {
        self.row.len() - 1
    }

    /// The statement for this many rows.
    pub fn sql(&self, rows: usize) -> String {
        let (mut sql, mut number) = (format!("{}values ", self.head), 0);
        for row in 0..rows {
            sql.push_str(if row == 0 { "" } else { "," });
            for (at, part) in self.row.iter().enumerate() {
                if at > 0 {
                    number += 1;
                    let _ = if self.dialect == Dialect::Postgres { write!(sql, "${number}") } else { write!(sql, "?") };
                }
                sql.push_str(part);
            }
        }
        sql + &self.tail
    }

    /// PostgreSQL's statement for any number of rows, which takes an array for each parameter and casts its items
    /// to `types`. The server runs it faster than a list of rows. `None` if the row has what only `VALUES` allows.
    pub fn sql_on_arrays(&self, types: &[String]) -> Option<String> {
        if self.needs_values {
            return None;
        }
        let mut row = self.row.first()?.clone();
        for ((part, of), number) in self.row.iter().skip(1).zip(types).zip(1..) {
            let _ = write!(row, "(given.p{number}::{of}){part}");
        }
        // In the select list they are read in step, where `FROM unnest(...)` would first store each array's rows.
        let arrays: Vec<_> = (1..=self.width()).map(|number| format!("unnest(${number}) AS p{number}")).collect();
        let (head, row) = (&self.head, row.strip_prefix('(')?.strip_suffix(')')?);
        Some(format!("{head} SELECT {row} FROM (SELECT {}) AS given{}", arrays.join(", "), self.tail))
    }

    /// Whether the clause after the row may set this column.
    pub fn may_update(&self, column: &str) -> bool {
        let mut clause = tokens(&self.tail, self.dialect).skip_while(|(_, text)| !text.eq_ignore_ascii_case("update"));
        clause.any(|(_, text)| Name::parse(text).is_ok_and(|name| name.last.text.eq_ignore_ascii_case(column)))
    }
}

/// A token that is not blank, and where it is.
struct Piece<'a> {
    token: Token,
    text: &'a str,
    start: usize,
    end: usize,
}

impl Piece<'_> {
    fn is_among(&self, words: &str) -> bool {
        words.split(' ').any(|word| word.eq_ignore_ascii_case(self.text))
    }

    fn is_name(&self) -> bool {
        self.text.starts_with(['"', '`']) || (self.token == Token::Word && self.text.parse::<u64>().is_err())
    }
}

/// What follows the first piece, if that is one of these words.
fn after<'a, 'b>(pieces: &'a [Piece<'b>], words: &str) -> Option<&'a [Piece<'b>]> {
    pieces.split_first().filter(|(first, _)| first.is_among(words)).map(|(_, rest)| rest)
}

/// The pair of brackets that the pieces begin with, and what follows it.
fn bracketed<'a, 'b>(pieces: &'a [Piece<'b>]) -> Option<(&'a [Piece<'b>], &'a [Piece<'b>])> {
    after(pieces, "(")?;
    let mut depth = 0;
    let last = pieces.iter().position(|piece| {
        depth += i64::from(piece.text == "(") - i64::from(piece.text == ")");
        depth == 0
    })?;
    Some(pieces.split_at(last + 1))
}

/// Whether expressions can't see the rows that came before theirs.
fn is_harmless(pieces: &[Piece]) -> bool {
    pieces.iter().enumerate().all(|(at, piece)| {
        let is_call = piece.is_name() && pieces.get(at + 1).is_some_and(|next| next.text == "(");
        let is_qualified = at > 0 && pieces[at - 1].text == ".";
        let is_unknown_call = is_call && (is_qualified || !piece.is_among(HARMLESS));
        !(is_unknown_call || piece.is_among(HARMFUL) || piece.is_among("; @"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn twice(dialect: Dialect, sql: &str) -> Option<String> {
        Insert::parse(&Template::parse(sql, dialect), dialect).map(|insert| insert.sql(2))
    }

    #[test]
    fn the_row_is_repeated_and_the_rest_is_kept() {
        assert_eq!(
            twice(
                Dialect::Postgres,
                r#"INSERT INTO s."a b" AS t VALUES (:a::int, ':b)', lower(:a)) ON CONFLICT (a) DO NOTHING;"#
            )
            .unwrap(),
            r#"INSERT INTO s."a b" AS t values ($1::int, ':b)', lower($2)),($3::int, ':b)', lower($4)) ON CONFLICT (a) DO NOTHING"#
        );
        assert_eq!(
            twice(Dialect::MySql, "insert into t(a, value) value(:a, now()) on duplicate key update a = values(a)")
                .unwrap(),
            "insert into t(a, value) values (?, now()),(?, now()) on duplicate key update a = values(a)"
        );
    }

    #[test]
    fn the_row_can_be_selected_from_arrays_unless_that_means_something_else() {
        let on_arrays = |sql| {
            let insert = Insert::parse(&Template::parse(sql, Dialect::Postgres), Dialect::Postgres).unwrap();
            insert.sql_on_arrays(&["int4".into(), "date".into()])
        };
        assert_eq!(
            on_arrays("insert into t(a, b, c)values /* values */ (:a + 1, 'default', :b) on conflict do nothing")
                .unwrap(),
            "insert into t(a, b, c) SELECT (given.p1::int4) + 1, 'default', (given.p2::date) \
             FROM (SELECT unnest($1) AS p1, unnest($2) AS p2) AS given on conflict do nothing"
        );
        assert_eq!(on_arrays("insert into t values (DEFAULT, :a, :b)"), None);
        assert_eq!(on_arrays("insert into t values (coalesce(:a::int, :b::int))"), None);
    }

    #[test]
    fn what_could_change_its_meaning_is_left_alone() {
        for sql in [
            "update t set a = :a",
            "insert into t values (1)",
            "insert into t select :a",
            "insert into t values (:a), (:b)",
            "insert into t values (:a) limit 1",
            "insert into t values (:a) union values (1)",
            "insert into t values (:a, (select max(a) from t))",
            "insert into t values (:a, mine())",
            "insert into t values (:a, my.lower(:a))",
            r#"insert into t values (:a, "lower"(:a))"#,
            "insert into t values (:a, nextval('s'))",
            "insert into t values (:a) returning a",
            "insert into t values (:a) on conflict (a) do update set b = :b",
            "insert into t values (:a) on conflict (a) do update set b = (select count(*) from t)",
            "insert into t values (:a) on duplicate key update b = last_insert_id(b)",
            "insert into t values (:a) on conflict do nothing; delete from t",
            "with x as (delete from t) insert into t values (:a)",
            "insert into t overriding user value values (:a)",
            "insert into t values (:a",
        ] {
            assert_eq!([Dialect::Postgres, Dialect::MySql].map(|dialect| twice(dialect, sql)), [None, None], "{sql}");
        }
        for sql in [
            "insert into t values (:a, a + 1)",
            "insert into t values (:a, @n := @n + 1)",
            "insert into t values (:a /*! , mine() */)",
            "insert ignore into t values (:a) on duplicate key update b = 1",
        ] {
            assert_eq!(twice(Dialect::MySql, sql), None, "{sql}");
        }
    }
}

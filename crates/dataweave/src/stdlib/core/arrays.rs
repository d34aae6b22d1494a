//! Functions that walk an array once, and so keep a streamed input out of memory.

use plimsoll_value::{Array, Value};

use crate::error::Result;
use crate::runtime::{Args, Callback, Context, Items, limits};
use crate::stdlib::support::{array, holds};
use crate::stdlib::{Function, native, units, weave};

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        name: "map",
        description: "Gives the mapper's result for each item.",
        overloads: &[
            native("<T, R>(@StreamCapable items: Array<T>, mapper: (item: T, index: Number) -> R): Array<R>", map),
            weave("(items: Null, mapper: (Nothing, Nothing) -> Any): Null", "null"),
        ],
        examples: &[("[1, 2] map $ * 10 + $$", "[10, 21]"), ("null map $", "null")],
    },
    Function {
        name: "filter",
        description: "Keeps the items, or the characters, that meet the condition.",
        overloads: &[
            native(
                "<T>(@StreamCapable items: Array<T>, criteria: (item: T, index: Number) -> Boolean): Array<T>",
                filter,
            ),
            native("(text: String, criteria: (character: String, index: Number) -> Boolean): String", filter_text),
            weave("(items: Null, criteria: (Nothing, Nothing) -> Any): Null", "null"),
        ],
        examples: &[("[4, 9, 6] filter $ > 5", "[9, 6]"), (r#""a-b" filter $ != "-""#, r#""ab""#)],
    },
    Function {
        name: "flatMap",
        description: "Maps each item to an array, and joins the arrays.",
        overloads: &[
            native(
                "<T, R>(@StreamCapable items: Array<T>, mapper: (item: T, index: Number) -> Array<R>): Array<R>",
                flat_map,
            ),
            weave("(items: Null, mapper: (Nothing, Nothing) -> Any): Null", "null"),
        ],
        examples: &[("[1, 2] flatMap [$, -$]", "[1, -1, 2, -2]")],
    },
    Function {
        name: "flatten",
        description: "Replaces each array among the items by its own items, one level deep.",
        overloads: &[
            native("<T>(@StreamCapable items: Array<T>): Array", |cx, args| splice(cx, args.items(0)?, None)),
            weave("(items: Null): Null", "null"),
        ],
        examples: &[("flatten([1, [2, [3]], []])", "[1, 2, [3]]")],
    },
    Function {
        name: "reduce",
        description: "Folds the items into one value, starting from the accumulator's default or else from the first item.",
        overloads: &[
            native("<T, A>(@StreamCapable items: Array<T>, callback: (item: T, accumulator: A) -> A): A", reduce),
            native("<A>(text: String, callback: (character: String, accumulator: A) -> A): A", reduce_text),
            weave("(items: Null, callback: (Nothing, Nothing) -> Any): Null", "null"),
        ],
        examples: &[
            ("[1, 2] reduce (n, total = 10) -> total + n", "13"),
            ("[] reduce $ + $$", "null"),
            (r#""abc" reduce ($ ++ $$)"#, r#""cba""#),
        ],
    },
    Function {
        name: "zip",
        description: "Pairs the items of two arrays, as far as the shorter one goes.",
        overloads: &[native("<T, R>(left: Array<T>, right: Array<R>): Array<Array<T | R>>", zip)],
        examples: &[(r#"[1, 2, 3] zip ["a", "b"]"#, r#"[[1, "a"], [2, "b"]]"#)],
    },
    Function {
        name: "unzip",
        description: "Turns rows into columns, as far as the shortest row goes.",
        overloads: &[weave(
            "<T>(items: Array<Array<T>>): Array<Array<T>>",
            "(0 to (min(items map sizeOf($)) default 0) - 1) map (column) -> items map $[column]",
        )],
        examples: &[(r#"unzip([[1, "a"], [2, "b", true]])"#, r#"[[1, 2], ["a", "b"]]"#)],
    },
];

fn map(cx: &mut Context, args: &mut Args) -> Result {
    let mapper = args.function(1)?;
    args.items(0)?.pipe(cx, move |cx, items| {
        let Some((item, index)) = items.next_indexed(cx)? else { return Ok(None) };
        mapper.call(cx, [item, index.into()]).map(Some)
    })
}

fn filter(cx: &mut Context, args: &mut Args) -> Result {
    let criteria = args.function(1)?;
    args.items(0)?.pipe(cx, move |cx, items| {
        while let Some((item, index)) = items.next_indexed(cx)? {
            if holds(cx, &criteria, [item.clone(), index.into()])? {
                return Ok(Some(item));
            }
        }
        Ok(None)
    })
}

fn filter_text(cx: &mut Context, args: &mut Args) -> Result {
    let criteria = args.function(1)?;
    let mut kept = String::new();
    for (character, arguments) in units::with_arguments(args.text(0)?) {
        if holds(cx, &criteria, arguments)? {
            kept += character;
        }
    }
    Ok(kept.into())
}

fn flat_map(cx: &mut Context, args: &mut Args) -> Result {
    let mapper = args.function(1)?;
    splice(cx, args.items(0)?, Some(mapper))
}

fn splice(cx: &mut Context, items: Items, mapper: Option<Callback>) -> Result {
    let (mut inner, mut taken) = (Array::new(), 0);
    items.pipe(cx, move |cx, items| {
        while taken == inner.len() {
            let Some((mut item, index)) = items.next_indexed(cx)? else { return Ok(None) };
            if let Some(mapper) = &mapper {
                item = mapper.call(cx, [item, index.into()])?;
            }
            let Some(nested) = item.as_array() else { return Ok(Some(item)) };
            (inner, taken) = (nested.clone(), 0);
        }
        taken += 1;
        Ok(inner.get(taken - 1).cloned())
    })
}

fn reduce(cx: &mut Context, args: &mut Args) -> Result {
    let callback = args.function(1)?;
    Ok(fold(cx, args.items(0)?, &callback)?.unwrap_or_default())
}

fn reduce_text(cx: &mut Context, args: &mut Args) -> Result {
    limits::check_length(args.text(0)?.chars().count())?;
    let characters: Array = units::characters(args.text(0)?).map(Value::from).collect();
    Ok(fold(cx, characters.into(), &args.function(1)?)?.unwrap_or_else(|| "".into()))
}

fn fold(cx: &mut Context, mut items: Items, callback: &Callback) -> Result<Option<Value>> {
    let mut accumulator = callback.default(cx, 1)?;
    while let Some(item) = items.next(cx)? {
        accumulator = Some(match accumulator {
            Some(accumulator) => callback.call(cx, [item, accumulator])?,
            None => item,
        });
    }
    Ok(accumulator)
}

fn zip(_: &mut Context, args: &mut Args) -> Result {
    let pairs = args.array(0)?.iter().zip(args.array(1)?);
    Ok(array(pairs.map(|(left, right)| array([left.clone(), right.clone()]))))
}

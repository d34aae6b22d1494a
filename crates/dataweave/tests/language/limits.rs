use plimsoll_dataweave::ErrorKind;

use crate::support::evaluate;

pub fn assert_limit(source: &str, message: &str) {
    let shown = &source[..source.len().min(70)];
    let error = evaluate(source).expect_err(shown);
    assert!(matches!(error.kind, ErrorKind::Limit | ErrorKind::Compile), "{shown}: {error}");
    assert!(error.message.contains(message), "{shown}: {error}");
}

#[test]
fn a_script_that_nests_too_deep_is_refused() {
    for open in ["(", "[", "{a: ", "!", "- ", "a: ", "'$(", "() -> ", "if (true) ", "do {", "f(", "a[", "a @("] {
        assert_limit(&open.repeat(100_000), "nest at most");
    }
    for open in ["(", "{a: ", "() -> "] {
        assert_limit(&format!("1 as {}", open.repeat(100_000)), "nest at most");
    }
    // Each of these might start a lambda, and trying both readings at every level would never end.
    assert!(evaluate(&"(a = ".repeat(100_000)).is_err());
    for link in [" + 1", ".a", " ++ 1", "()", " as Any", " default 1"] {
        assert_limit(&format!("payload{}", link.repeat(100_000)), "may be chained");
    }
    let aliases = |next: fn(i32) -> i32| (0..5000).map(|n| format!("type T{n} = T{}\n", next(n))).collect::<String>();
    assert_limit(&format!("{} type T5000 = Any --- 0", aliases(|n| n + 1)), "types may nest");
    assert_limit(&format!("type T5000 = Any {} --- 0", aliases(|n| (n + 5000) % 5001)), "types may nest");
}

#[test]
fn a_script_just_inside_the_limits_runs() {
    assert_eq!(evaluate(&format!("{}7{}", "(".repeat(190), ")".repeat(190))).as_deref().ok(), Some("7"));
    assert_eq!(evaluate(&format!("0{}", " + 1".repeat(990))).as_deref().ok(), Some("990"));
    assert_eq!(evaluate(&format!("{} 7", "if (false) 0 else ".repeat(5000))).as_deref().ok(), Some("7"));
    let recursion = "fun f(n) = if (n == 0) 0 else 1 + f(n - 1) --- f(900)";
    assert_eq!(evaluate(recursion).as_deref().ok(), Some("900"));
}

#[test]
fn endless_recursion_that_copies_a_growing_argument_ends() {
    assert_limit(
        "fun f(x) = f(x ++ 'a') --- f((1 to 20) reduce (n, text = 'a') -> text ++ text)",
        "to grow an argument",
    );
    let in_place = "fun f(x, n) = if (n == 0) sizeOf(x) else f(x << n, n - 1) --- f([], 100000)";
    assert_eq!(evaluate(in_place).as_deref().ok(), Some("100000"));
}

#[test]
fn endless_recursion_ends_in_an_error_that_nothing_hides() {
    let deep_in_each_call = format!("fun f() = f(){} --- f()", " ++ 1".repeat(990));
    for source in [
        "fun f() = 1 + f() --- f() default 0",
        "fun f() = [1] map f() --- dw::Runtime::try(() -> f())",
        "fun f() = (1 to 2) map f() --- f()",
        "fun f(a = f()) = a --- f()",
        "fun f() = {a: 1} update { case .a -> f() } --- f()",
        "((f) -> f(f))((f) -> f(f))",
        &deep_in_each_call,
    ] {
        assert_limit(source, "Stack overflow");
    }
}

#[test]
fn a_value_cannot_grow_past_what_can_be_dropped() {
    for wrapped in ["[v]", "{a: v}", "{a @(k: v): 1}", "() -> v", "[] + v", "1 <~ {a: v}", "[0] map v", "[v ~ []]"] {
        assert_limit(&format!("(1 to 100000) reduce (n, v = 0) -> {wrapped}"), "may nest at most");
    }
    assert_limit(
        "do { fun f(v, n) = do { @Lazy var w = v --- if (n == 0) 0 else f(() -> w, n - 1) } --- f(0, 1e5) }",
        "nest",
    );
}

#[test]
fn huge_numbers_and_arrays_are_refused() {
    assert_limit("1e999999999 + 1", "digits");
    assert_limit("(1 to 40) reduce (n, v = 7) -> v * v", "digits");
    assert_limit("(1 to 1e12) as Array", "at most");
    assert_eq!(evaluate("(1 to 1e12)[-2]").as_deref().ok(), Some("999999999999"));
}

#[test]
fn a_pattern_that_repeats_too_much_is_refused() {
    let error = evaluate("'a' matches /((a{1000}){1000}){1000}/").unwrap_err();
    assert!(error.message.contains("too large"), "{error}");
}

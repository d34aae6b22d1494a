//! Reading to the end, in any order.

use crate::support::assert_mentions;
use crate::*;

#[test]
fn each_kind_of_paging_reads_to_the_end() {
    fn link(seen: &Seen, items: &[Value]) -> Option<String> {
        let next = number(seen, "after").unwrap_or(0) + 2;
        (next < items.len()).then(|| format!("/items?after={next}"))
    }
    fn part<'a>(seen: &Seen, items: &'a [Value]) -> &'a [Value] {
        slice(items, number(seen, "after").unwrap_or(0), 2)
    }
    type Answer = fn(&Seen, &[Value]) -> Vec<u8>;
    let kinds: [(&str, Answer); 6] = [
        ("--id id", |seen, items| {
            let header = link(seen, items).map(|url| format!("Link: </>; rel=first, <{url}>; rel=\"next\"\n"));
            with_headers(200, &header.unwrap_or_default(), json!(part(seen, items)))
        }),
        ("--id id --items value --next @odata.nextLink", |seen, items| {
            ok(json!({"value": part(seen, items), "@odata.nextLink": link(seen, items)}))
        }),
        (CURSOR, |seen, items| after(seen, items, 2)),
        ("--id #[item.id] --items #[payload.data] --next #[payload.next] --next-param after", |seen, items| {
            after(seen, items, 2)
        }),
        ("--id id --page-param page", |seen, items| page(seen, items, 2)),
        ("--id id --offset-param after", |seen, items| ok(json!(part(seen, items)))),
    ];
    for (options, answer) in kinds {
        let (api, sandbox) =
            (Api::new(numbered([5, 1, 4, 2, 3]), move |seen, items| answer(seen, items)), Sandbox::new());
        assert_eq!(sandbox.poll(&api, options), [5, 1, 4, 2, 3], "{options}");
        api.set(numbered([5, 1, 7, 4, 2, 3, 6]));
        assert_eq!([sandbox.poll(&api, options), sandbox.poll(&api, options)], [vec![7, 6], vec![]], "{options}");
    }
}

#[test]
fn a_link_is_followed_from_a_page_without_a_body_and_by_a_bare_name() {
    let api = Api::new(numbered(1..=2), |seen, items| match seen.target() {
        "/second" => with_headers(200, "Link: <third>; rel=next\n", json!(items[..1])),
        "/third" => crate::server::reply(204, "Link: <last>; rel=next\n", ""),
        "/last" => ok(json!(items[1..])),
        _ => crate::server::reply(204, "Link: <second>; rel=next\n", ""),
    });
    assert_eq!(Sandbox::new().poll(&api, "--id id"), [1, 2]);
}

#[test]
fn a_short_page_is_the_last_if_the_size_is_known() {
    let api = Api::new(numbered(1..=5), |seen, items| ok(json!(slice(items, number(seen, "p").unwrap() * 2, 2))));
    let app = api.app("", r#"<plimsoll:emit-new id="id"/><plimsoll:page-paging param="p" first="0" size="2"/>"#);
    assert_eq!(api.asked("p", || assert_eq!(app.run(), range(1, 5))), ["0", "1", "2"]);
}

/// `offset-shift`. The stamps are an hour apart, so that the floor would pass a skipped item.
#[test]
fn an_item_that_slides_onto_a_page_already_read_is_found() {
    for (paging, is_deleted) in [("page", false), ("page", true), ("offset", false), ("offset", true)] {
        let first = First::default();
        let api = Api::new((1..=6).map(|id| stamped(id, id * 3600)).collect(), move |seen, items| {
            let start = number(seen, "offset").unwrap_or_else(|| (number(seen, "page").unwrap() - 1) * 2);
            if start == 4 && first.time() {
                items.remove(0);
                items.extend((!is_deleted).then(|| stamped(1, 7 * 3600)));
            }
            ok(json!(slice(items, start, 2)))
        });
        let (sandbox, options) = (Sandbox::new(), format!("--id id --watermark at --{paging}-param {paging}"));
        let expected = [range(1, 6), if is_deleted { vec![] } else { vec![1] }].concat();
        assert_eq!([sandbox.poll(&api, &options), sandbox.poll(&api, &options)], [expected, vec![]]);
    }
}

#[test]
fn links_that_count_pages_are_rechecked() {
    for (name, options) in [("page", ""), ("page%5Bnumber%5D", ""), ("token", "--recheck")] {
        let first = First::default();
        let api = Api::new((1..=6).map(|id| stamped(id, id * 3600)).collect(), move |seen, items| {
            let page: usize = seen.target().rsplit_once('=').map_or(1, |(_, page)| page.parse().unwrap());
            if page == 2 && first.time() {
                items.remove(0);
            }
            let link = (page * 2 < items.len()).then(|| format!("Link: </items?{name}={}>; rel=next\n", page + 1));
            with_headers(200, &link.unwrap_or_default(), json!(slice(items, (page - 1) * 2, 2)))
        });
        assert_eq!(Sandbox::new().poll(&api, &format!("--id id --watermark at {options}")), range(1, 6), "{name}");
    }
}

#[test]
fn an_insert_does_not_hide_that_an_item_has_left() {
    let (leaves, joins) = (First::default(), First::default());
    let api = Api::new((1..=10).map(|id| stamped(id, id * 3600)).collect(), move |seen, items| {
        match (number(seen, "page").unwrap(), items.len()) {
            (3, _) if leaves.time() => drop(items.remove(0)),
            (2, 9) if joins.time() => items.insert(0, stamped(11, 11 * 3600)),
            _ => {}
        }
        page(seen, items, 2)
    });
    let (sandbox, options) = (Sandbox::new(), "--id id --watermark at --page-param page");
    let mut found = [sandbox.poll(&api, options), sandbox.poll(&api, options)].concat();
    found.sort();
    assert_eq!(found, range(1, 11));
}

#[test]
fn a_misspelled_next_is_an_error_that_moves_nothing() {
    let (api, sandbox) = (
        Api::new((1..=3).map(|id| stamped(id, -id * 3600)).collect(), |seen, items| after(seen, items, 2)),
        Sandbox::new(),
    );
    let options = |next| format!("--items data --id id --watermark at --next {next} --next-param after");
    for wrong in ["nxet", "meta.next"] {
        assert_mentions(&sandbox.poll_with(&api, &options(wrong), 1).1, &[wrong, "its `next` suggests more pages"]);
    }
    assert_eq!(sandbox.poll(&api, &options("next")), [1, 2, 3]);
    let single = Api::new(Vec::new(), |_, _| ok(json!({"data": numbered([1]), "nextSyncToken": "a"})));
    assert_eq!(sandbox.poll(&single, CURSOR), [1]);
}

#[test]
fn a_filter_may_not_decide_where_counted_pages_end() {
    let api = Api::new(numbered(1..=5), |seen, items| page(seen, items, 2));
    let log = Sandbox::new().poll_with(&api, "--id id --page-param page --items #[filter(payload,(it)->it.id>2)]", 2).1;
    assert_mentions(&log, &["--items", "would end it early"]);
}

#[test]
fn the_command_takes_the_limits_of_a_poll_and_of_the_api() {
    let api = Api::new(numbered(1..=6), |seen, items| after(seen, items, 2));
    assert_eq!(Sandbox::new().poll(&api, &format!("{CURSOR} --max-per-poll 3")), range(1, 4));
    assert_mentions(&Sandbox::new().poll_with(&api, &format!("{CURSOR} --max-results 4"), 1).1, &["at most 4 items"]);
}

#[test]
fn paths_that_differ_only_in_what_is_masked_do_not_share_a_position() {
    let api = Api::plain(numbered([1]));
    let app = |list: &str| {
        api.config("", "") + &flow("", r#"<plimsoll:emit-new id="id"/>"#).replace("/items", &format!("/{list}/items"))
    };
    let sandbox = Sandbox::with_app(&app("5f2b9c1e8d4a7b3c6e0f1a2b"));
    assert_eq!(sandbox.run(), [1]);
    sandbox.app(&app("6a3c0d2f9e5b8c4d7f1a2b3c"));
    let (_, log) = sandbox.run_with(1);
    assert!(log.contains("state keep") && !log.contains("6a3c0d2f"), "{log}");
}

/// `no-checkpoint`
#[test]
fn a_failed_read_goes_on_from_its_page() {
    let first = First::default();
    let api = Api::new(numbered(1..=10), move |seen, items| match number(seen, "after") {
        Some(6) if first.time() => server::json(500, "{}"),
        _ => after(seen, items, 2),
    });
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.poll_with(&api, CURSOR, 1).0, range(1, 6));
    assert_eq!(api.asked("after", || assert_eq!(sandbox.poll(&api, CURSOR), range(7, 10)))[..2], ["6", "8"]);
}

#[test]
fn a_cursor_that_has_died_since_the_last_run_starts_the_read_over() {
    let api = Api::new(numbered(1..=4), |seen, items| match (param(seen, "after").as_deref(), items.len()) {
        (None, count) => ok(json!({"data": items[..2], "next": format!("c{count}")})),
        (Some("c4"), 4) => server::json(503, "{}"),
        (Some("c5"), _) => ok(json!({"data": items[2..]})),
        _ => server::json(500, "{}"),
    });
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.poll_with(&api, CURSOR, 1).0, [1, 2]);
    api.set(numbered(1..=5));
    assert_eq!(sandbox.poll(&api, CURSOR), [3, 4, 5]);
}

#[test]
fn pages_that_are_left_unread_are_reported() {
    let api = Api::new(Vec::new(), |_, _| with_headers(200, "Link: </more>; rel=next\n", json!([])));
    assert_mentions(&api.app("", r#"<plimsoll:emit-new id="id"/>"#).run_with(0).1, &["has more pages"]);
}

#[test]
fn an_unchanged_list_is_not_sent_again() {
    for (tag, question) in [("ETag", "if-none-match"), ("Last-Modified", "if-modified-since")] {
        let api = Api::new(numbered([1]), move |seen, items| {
            let version = format!("Mon, 01 Jan 2024 10:00:0{} GMT", items.len());
            match seen.header(question) == version {
                true => server::reply(304, "", ""),
                false => with_headers(200, &format!("{tag}: {version}\n"), json!(items)),
            }
        });
        let app = api.app("", r#"<plimsoll:emit-new id="id" forgetAfter="1ms"/>"#);
        assert_eq!([app.run(), app.run(), app.run()], [vec![1], vec![], vec![]]);
        api.set(numbered([1, 2]));
        assert_eq!(app.run(), [2]);
        app.plimsoll(&["state", "reset", "app.xml", "watch"], 0);
        assert_eq!(app.run(), [1, 2]);
        let asked: Vec<_> = api.server.headers(question).iter().map(|header| !header.is_empty()).collect();
        assert_eq!(asked, [false, true, true, true, false]);
    }
}

#[test]
fn an_unchanged_first_page_does_not_hide_a_changed_second() {
    let api = Api::new(numbered(1..=3), |seen, items| match param(seen, "after") {
        None if seen.header("if-none-match") == "same" => server::reply(304, "", ""),
        None => with_headers(200, "ETag: same\n", json!({"data": items[..2], "next": 2})),
        Some(_) => with_headers(200, "ETag: same\n", json!({"data": items[2..]})),
    });
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.poll(&api, CURSOR), [1, 2, 3]);
    api.set(numbered(1..=4));
    assert_eq!(sandbox.poll(&api, CURSOR), [4]);
}

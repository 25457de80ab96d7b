//! Pages, initiators and bytes as a person reads them, and the help of commands that take a filter.

use std::process::Command;

use expect_test::expect;

use crate::support::{BINARY, Run, afterwire, assert_contains, fixture};

#[test]
fn stats_gives_both_sizes_and_each_page_with_its_chain() {
    let printed = afterwire("stats", fixture("bookshop.har"), "").expect_success();
    let headline = printed.lines().next().unwrap();
    let pages = &printed[printed.find("\nPage ").unwrap()..];
    expect![[r#"
        26 calls over 2.52 s, 1 failed, ≥ 17.2 kB transferred, 13.4 kB decoded

        Page page@e4a87decbf45766ca0e973dd0e27f56f  Account - Marginalia Books
        DOMContentLoaded 1.61 s · load 1.62 s · 20 calls · 1 failed · 12.4 kB transferred · 9.4 kB decoded
        Held up by this chain, whose end is inferred from timing:
         #      AT   TIME  STATUS  STARTED BY         URL
         0   41 ms  16 ms  200     -                  http://bookshop.example.test:21000/
         8  826 ms  45 ms  302     inferred: Referer  http://bookshop.example.test:21000/old-books
         9  873 ms  59 ms  200     redirect           http://bookshop.example.test:21000/books
        15  1.40 s  30 ms  303     inferred: Referer  http://bookshop.example.test:21000/sign-in
        16  1.43 s  53 ms  200     redirect           http://bookshop.example.test:21000/account
        17  1.59 s  27 ms  304     inferred: Referer  http://bookshop.example.test:21000/assets/site.css
        In Playwright a page is a tab. If it navigated more than once, its times are those of the last load, counted from when the tab opened.

        Page page@a690adbf2873d57cd8ddc89c8bbfee52  Staff - Marginalia Books
        DOMContentLoaded 413 ms · load 414 ms · 5 calls · 4.7 kB transferred · 4.0 kB decoded
        Held up by this chain, whose end is inferred from timing:
         #      AT   TIME  STATUS  STARTED BY         URL
        21   41 ms  60 ms  200     -                  http://bookshop.example.test:21000/staff
        23  272 ms  74 ms  200     inferred: Referer  http://bookshop.example.test:21000/assets/app.js
    "#]].assert_eq(&format!("{headline}\n{pages}"));
}

#[test]
fn show_says_what_started_a_request() {
    let show = |ordinal| afterwire("show", fixture("bookshop.har"), ordinal).expect_success();
    assert_contains(
        &show("9"),
        "Started by redirect: #8 http://bookshop.example.test:21000/old-books\n",
    );
    assert_contains(
        &show("13"),
        "Started by #9 http://bookshop.example.test:21000/books (inferred from the Referer)\n",
    );
}

#[test]
fn each_command_that_takes_a_filter_shows_its_syntax() {
    for command in ["list", "stats", "diff", "export", "sanitize"] {
        let help = Command::new(BINARY)
            .args([command, "--help"])
            .expect_success();
        assert_contains(&help, &afterwire_analysis::filter::help());
    }
}

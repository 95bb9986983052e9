//! Files as people save them: each gives exactly the right keys, or a message.

use bloomgate::Filter;

use crate::sandbox::Sandbox;

/// Asserts that the file gives a filter with the bits of these keys and no others.
#[track_caller]
pub fn assert_keys(
    name: &str,
    content: impl AsRef<[u8]>,
    options: &str,
    keys: &[impl AsRef<[u8]>],
) {
    let sandbox = Sandbox::new();
    sandbox.write(name, &content);
    sandbox
        .run(&format!("build -o f.bf -n 1k {options} {name}"))
        .ok();
    let (filter, mut expected) = (Filter::<[u8]>::new(1000, 0.01).unwrap(), Vec::new());
    filter.insert_batch(&keys.iter().map(AsRef::as_ref).collect::<Vec<_>>());
    filter.write_to(&mut expected).unwrap();
    assert!(
        sandbox.read("f.bf") == expected,
        "other keys from {}",
        content.as_ref().escape_ascii()
    );
}

#[track_caller]
pub fn assert_refused(name: &str, content: impl AsRef<[u8]>, options: &str, words: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.write(name, content);
    sandbox
        .run(&format!("build -o f.bf {options} {name}"))
        .fails_with(&[&[name], words].concat());
    assert_eq!(sandbox.files(), [name]);
}

#[test]
fn line_ends_marks_and_blank_rows_change_nothing() {
    for list in [
        "id\n007\nAb\n",
        "id\r\n007\r\nAb",
        "id\r007\rAb\r",
        "\u{feff}id\n\n007\n \t\nAb\n\n",
    ] {
        for name in ["list.txt", "list.csv"] {
            assert_keys(name, list, "", &["id", "007", "Ab"]);
            assert_keys(name, list, "--column ID", &["007", "Ab"]);
        }
    }
}

#[test]
fn a_list_is_never_taken_for_a_table() {
    for list in [
        &["name", "id", "email", "key"][..],
        &["Smith, John", "Ann", "Bob", "Cy", "Lee, Dee"],
        &["PAR1", "PAR2"],
        &["BZh", "PK"],
        &["{3f2a-11}", "{3f2a-12}"],
        &["[::1]", "[::2]"],
        &["u1|colour", "u2|size"],
        &["\"Weird Al\" Yankovic", "5\" disk", "\"open"],
        &["# not a comment", "a.gov"],
        &["a,b"],
    ] {
        assert_keys("list", list.join("\n"), "", list);
    }
    assert_keys("list", "a\t\nb\t\n", "", &["a", "a\t", "b", "b\t"]);
    assert_keys("pairs.csv", "a,b\nc,d\n", "--format lines", &["a,b", "c,d"]);
}

#[test]
fn a_table_is_never_taken_for_a_list() {
    let long = format!("id,note\n1,\"{}\"\n", "line\n".repeat(100_000));
    for table in [
        "id,note\n1,a\n",
        "id;note\n1;2,5\n2;3,5\n",
        "id\tnote\n1\t\n2\t\n3\t\n",
        "id|note\n1|a\n",
        "id\x01note\n1\x01a\n",
        "Report\n\n# today\nid,note\n1,a\n",
        "Report,\nid,note\n1,a\n",
        "id,note\n1,a\n2,b\n(2 rows)\n",
        "\"id\", \"note\"\n1, \"a\nb\nc\nd\"\n",
        "{\"id\":1,\"note\":2}\n",
        &long,
    ] {
        assert_refused("export", table, "", &["`id`, `note`", "--column"]);
    }
    for table in [
        "1,a\n2,b\n",
        "1|a|x\n2|b|y\n",
        "id,a1\n1,a,b\n2,a,b,c\n3,a,b,c,d\n4,,,,,e\n",
    ] {
        assert_refused("export", table, "", &["--column", "--format lines"]);
    }
    assert_refused(
        "export",
        "[\n  \"a\",\n  \"b\"\n]\n",
        "",
        &["JSON document"],
    );
    assert_refused(
        "late.csv",
        "a\n".repeat(500) + "b,c\n",
        "",
        &["line 501", "long row"],
    );
}

#[test]
fn tables_as_spreadsheets_save_them() {
    for table in [
        "user_id,tag\n007,a\n8,B\n",
        "\u{feff}\"user_id\",\"tag\"\r\n\"007\",\"a\"\r\n\"8\",\"B\"",
        "TAG;x;User_ID\na;1,5;007\n;;\nB;2,5;8\n",
        "User ID \ttag \n007\ta\n\n8\tB\n",
        "sep=;\nuser_id;tag\n007;a\n8;B\n",
        "Users, March 2024\nuser_id,tag\n007,a\n8,B\n",
        "\"Q1\" report\nExported,today\n\nuser_id,tag\n007,a\n8,B\n",
        "Users,,\n,,\nuser_id,tag,note\n007,a,\"x,\"\"y\"\"\nz\"\n8,B,5\" disk\n",
        "Who,,What\nuser_id,tag,note\n007,a,x\n8,B,y\n",
        ",user_id,tag\n0,007,a\n1,8,B\n",
        "user_id,tag,\n007,a,\n8,B\n",
        "user_id,tag\n007,a,\n8,B,\n",
        "note, user_id, tag\n \"x, y\", \"007\", \"a\"\nz,8,B\n",
    ] {
        for name in ["export", "EXPORT.CSV"] {
            assert_keys(name, table, "--column user_id,tag", &["007:a", "8:B"]);
        }
    }
    assert_keys(
        "t",
        "a,b\n1,\n,\n",
        "--column b --column a --separator /",
        &["/1"],
    );
    assert_keys("t", "1,a\n2,b\n", "--no-header --column 2", &["a", "b"]);
    assert_keys(
        "t",
        "a b\n1 2\n".replace(' ', "~"),
        "--delimiter ~ --column b",
        &["2"],
    );
    assert_keys(
        "t.tsv",
        "a\tb\n\"x\" y\t\"\n",
        "--no-quotes --column a",
        &["\"x\" y"],
    );
}

#[test]
fn a_title_or_a_value_is_not_taken_for_the_header() {
    for title in ["Email", "Email,,", "Sorted by,email,"] {
        assert_keys(
            "t",
            format!("{title}\nid,name,email\n1,a,x@y\n"),
            "--column email",
            &["x@y"],
        );
    }
    assert_keys("t", "Email\nid;email\n1;x@y\n", "--column email", &["x@y"]);
    assert_keys(
        "t",
        ",email,type\n0,x@y,email\n1,z@y,sms\n",
        "--column email",
        &["x@y", "z@y"],
    );
    for table in [
        "id,type\n1,email\n2,sms\n",
        "id,type\na,sms\nb,email\n",
        "id,type\n\n1,email\n",
    ] {
        assert_refused(
            "t",
            table,
            "--column email",
            &["no column `email`", "`id`, `type`"],
        );
    }
    assert_refused("t", "apple\nemail\nzoo\n", "--column email", &["--skip"]);
    assert_keys(
        "t",
        "apple\nemail\nzoo\n",
        "--column email --skip 1",
        &["zoo"],
    );
}

#[test]
fn skipped_lines_end_as_any_others_do() {
    for end in ["\n", "\r\n", "\r"] {
        let list = ["title", "", "a", "b"].join(end);
        assert_keys("list", list, "--skip 2", &["a", "b"]);
    }
    assert_keys("list", "x\ry\na\n", "--exact --skip 1", &["a"]);
}

#[test]
fn with_no_header_a_doubtful_delimiter_must_be_named() {
    for (name, table, delimiter, keys) in [
        ("t.tsv", "a,b\t1\nc,d\t2\n", "tab", ["a,b", "c,d"]),
        ("t.tsv", "a,b\nc,d\n", "tab", ["a,b", "c,d"]),
        ("t.csv", "a|b|c,1\nd|e|f,2\n", ",", ["a|b|c", "d|e|f"]),
        ("t", "a;1,5\nb;2,5\n", ";", ["a", "b"]),
    ] {
        let options = "--no-header --column 1";
        assert_refused(name, table, options, &["--delimiter"]);
        assert_keys(
            name,
            table,
            &format!("{options} --delimiter {delimiter}"),
            &keys,
        );
    }
    assert_keys(
        "t.tsv",
        "a,b\t1\nc\t2\n",
        "--no-header --column 1",
        &["a,b", "c"],
    );
}

#[test]
fn other_spellings_are_stored_beside_the_key() {
    assert_keys(
        "t",
        " a \nb\u{3000}\n\u{feff}c\n",
        "",
        &["a", " a ", "b", "b\u{3000}", "c", "\u{feff}c"],
    );
    assert_keys("t", "x,y\n a , b\n", "--column x,y", &["a:b", " a : b"]);
    assert_keys(
        "t",
        "\"a\"\n=\"007\"\n12.0\n",
        "",
        &["\"a\"", "a", "=\"007\"", "007", "12.0", "12"],
    );
    assert_keys(
        "t",
        "e\u{301}\na\u{a0}b\n",
        "",
        &["e\u{301}", "é", "a\u{a0}b", "a b"],
    );
    assert_keys(
        "t",
        "x,y\r\n\"a\r\nb\",1\r\n",
        "--column x",
        &["a\r\nb", "a\nb"],
    );
}

#[test]
fn exact_takes_raw_bytes_only() {
    let keys: [&[u8]; 4] = [b"\xff\xfe\0", b" a \r", b" ", b"1.23E+15"];
    assert_keys("t", keys.join(&b'\n'), "--exact", &keys);
    assert_keys(
        "t",
        b"\xef\xbb\xbfx,y\r\n1, \xff\r\n",
        "--exact --column y",
        &[b" \xff"],
    );
}

#[test]
fn json_lines() {
    let lines = r#"{"id": 18446744073709551616, "user": {"tag": "\u00e9\n1"}}

        {"user": {"TAG": true}, "ID": "007", "other": [1.5, {"id": 3}]}
        {"id": null, "user": null}"#;
    assert_keys(
        "t",
        lines,
        "--column id,user.tag",
        &["18446744073709551616:é\n1", "007:true"],
    );
    assert_keys("t", "{\"id\":\"a\"}\n", "", &["a"]);
    assert_keys("t.jsonl", "\"a\"\n12\n", "", &["a", "12"]);
    for (bad, cause) in [
        (r#"{"x":1}"#, "no column `id`"),
        (r#"{"id":1.5}"#, "`1.5`"),
        (r#"{"id":[1]}"#, "`[1]`"),
        (r#"{"id":1,"id":2}"#, "two columns"),
        (r#"{"id":"\ud800"}"#, "valid text"),
        (r#"{"id":1}{"id":2}"#, "trailing characters"),
        (r#"{"id":"cut"#, "EOF"),
    ] {
        assert_refused(
            "t",
            format!("{{\"id\":1}}\n{bad}"),
            "--column id",
            &["line 2", cause],
        );
    }
}

#[test]
fn bad_rows_stop_with_the_line_and_the_cause() {
    for (row, options, cause) in [
        ("3", "", "short row"),
        ("note,id", "", "second header"),
        ("note, id", "", "second header"),
        ("Note,ID", "", "second header"),
        ("3,Smith, John", "", "long row"),
        ("3,\"open\n4,b", "", "never closed"),
        ("3,\"a\"b", "", "closing quote"),
        ("1.23E+15,a", "", "spreadsheet"),
        ("1.23E+15,a", "--key-type u64", "spreadsheet"),
        ("-3,a", "--key-type u64", "`-3` is not an integer"),
        ("18446744073709551616,a", "--key-type u64", "fits a u64"),
    ] {
        let table = format!("id,note\r\n1,\"two\r\nlines\"\r\n{row}\r\n");
        assert_refused(
            "t.csv",
            table,
            &format!("--column id {options}"),
            &["line 4", cause],
        );
    }
    assert_refused(
        "t",
        "1:4294967296\n",
        "--key-type u64,u32",
        &["line 1", "fits a u32"],
    );
    assert_refused("t", "id,id\n1,2\n", "--column id", &["two columns"]);
    assert_refused("t", "id\n1\n", "--key-type u64", &["line 1", "`id`"]);
}

#[test]
fn what_was_passed_over_is_reported() {
    let outcome = Sandbox::new().pipe("build -o f.bf --column id", "Title\nid,n\n,1\n\n a,2\n");
    assert!(
        outcome
            .stderr
            .ends_with("; 2 empty keys; 1 extra spelling; 1 line above the header\n"),
        "{outcome:?}"
    );
}

#[test]
fn stray_quotes_that_join_tsv_rows_are_refused() {
    let table = "id\tnote\n1\t\"foo\n2\tbar\"\n";
    assert_refused(
        "t.tsv",
        table,
        "--column id",
        &["line 2", "--no-quotes", "--quotes"],
    );
    let sandbox = Sandbox::new();
    for (option, present) in [("--no-quotes", "1\n2\n"), ("--quotes", "1\n")] {
        sandbox
            .pipe(&format!("build -o f.bf --column id {option}"), table)
            .ok();
        assert_eq!(sandbox.pipe("check f.bf", "1\n2\n").ok(), present);
    }
}

#[test]
fn a_table_far_below_blank_lines_is_not_read_as_lines() {
    let table = "\n".repeat(3_000_000) + "id,note\n1,a\n";
    assert_refused("t.csv", table, "--column id", &["blank lines", "--skip"]);
}

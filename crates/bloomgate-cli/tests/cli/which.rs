use crate::sandbox::{Sandbox, users};

#[test]
fn names_the_filters_that_may_hold_a_key() {
    let sandbox = Sandbox::new();
    sandbox.pipe("build -o a.bf", "1\n2\n").ok();
    sandbox
        .pipe("build -o b.bf --growing --seed random", "2\n3\n")
        .ok();
    sandbox
        .pipe("build -o c.bf --deletable --key-type u64 -p 0.1%", "2\n")
        .ok();
    assert_eq!(
        sandbox.run("which 2 a.bf b.bf c.bf").ok(),
        "a.bf\nb.bf\nc.bf\n"
    );
    assert_eq!(
        sandbox.run("which 3 a.bf b.bf c.bf --json").json(),
        serde_json::json!(["b.bf"])
    );
    assert_eq!(sandbox.run("which 4 a.bf b.bf c.bf").code, 1);
    sandbox.run("which 2 a.bf lost.bf").fails_with(&["lost.bf"]);
}

#[test]
fn salted_filters_do_not_share_false_positives() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe("build -o a.bf -n 5k --salt 1", users(0..5000))
        .ok();
    sandbox
        .pipe("build -o b.bf -n 5k --salt 2", users(0..5000))
        .ok();
    let first = sandbox.pipe("check a.bf", users(5000..55_000)).ok();
    let both = sandbox.pipe("check b.bf", &first).stdout;
    assert!(first.lines().count() > 300 && both.lines().count() < 30);
}

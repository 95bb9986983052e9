use bloomgate::Filter;

use crate::sandbox::{Sandbox, users};

#[test]
fn reports_settings_and_state() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe(
            "build -o f.bf -n 10k -p 0.1% --label monday",
            users(0..5000),
        )
        .ok();
    let info = sandbox.run("info f.bf --json").json();
    for (fact, value) in [
        ("kind", "fixed"),
        ("key_type", "bytes"),
        ("label", "monday"),
        ("layout", "blocked"),
    ] {
        assert_eq!(info[fact], value);
    }
    assert_eq!(
        (&info["capacity"], &info["target_rate"]),
        (&10_000.into(), &0.001.into())
    );
    assert!((4900..5100).contains(&info["estimated_keys"].as_u64().unwrap()));
    assert!(
        sandbox
            .run("info f.bf")
            .ok()
            .contains("capacity        10,000\n")
    );
}

#[test]
fn names_a_key_type_that_text_cannot_give() {
    let sandbox = Sandbox::new();
    Filter::<(u32, u32)>::new(10, 0.01)
        .unwrap()
        .save(sandbox.path("f.bf"))
        .unwrap();
    sandbox
        .pipe("check f.bf", "1\n")
        .fails_with(&["f.bf", "u32,u32"]);
}

#[test]
fn names_a_file_that_is_no_filter() {
    let sandbox = Sandbox::new();
    sandbox.write("keys.txt", "a\n");
    sandbox
        .run("info keys.txt")
        .fails_with(&["keys.txt", "not a bloomgate filter"]);
}

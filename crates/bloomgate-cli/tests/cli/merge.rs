use crate::sandbox::{Sandbox, users};

#[test]
fn union_and_intersection() {
    let sandbox = Sandbox::new();
    sandbox.pipe("build -o a.bf -n 1k", "a\nboth\n").ok();
    sandbox.pipe("build -o b.bf -n 1k", "b\nboth\n").ok();
    sandbox
        .run("merge -o common.bf --intersection a.bf b.bf")
        .ok();
    sandbox.run("merge -o a.bf --label all a.bf b.bf").ok();
    assert_eq!(
        sandbox.pipe("check a.bf", "a\nb\nboth\nc\n").ok(),
        "a\nb\nboth\n"
    );
    assert_eq!(
        sandbox.pipe("check common.bf", "a\nb\nboth\nc\n").ok(),
        "both\n"
    );
    assert_eq!(sandbox.run("info a.bf --json").json()["label"], "all");
}

#[test]
fn overfull_only_if_the_keys_differ() {
    let sandbox = Sandbox::new();
    sandbox.pipe("build -o a.bf -n 100k", users(0..60_000)).ok();
    sandbox
        .pipe("build -o b.bf -n 100k", users(60_000..120_000))
        .ok();
    assert!(
        sandbox
            .run("merge -o m.bf a.bf b.bf")
            .stderr
            .contains("overfull")
    );
    assert!(
        !sandbox
            .run("merge -o m.bf a.bf a.bf")
            .stderr
            .contains("overfull")
    );
}

#[test]
fn a_mismatch_names_the_field_and_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.pipe("build -o a.bf -n 1k", "1\n").ok();
    let before = sandbox.read("a.bf");
    for (options, field) in [
        ("-n 2k", "the size"),
        ("-n 1k --seed 1", "the seed"),
        ("-n 1k --layout classic", "the layout"),
        ("-n 1k --key-type u64", "the key type"),
    ] {
        sandbox
            .pipe(&format!("build -o b.bf {options}"), "2\n")
            .ok();
        sandbox
            .run("merge -o a.bf a.bf b.bf")
            .fails_with(&["b.bf", field]);
    }
    assert!(sandbox.read("a.bf") == before);
}

#[test]
fn a_position_is_kept_only_if_every_filter_has_reached_it() {
    let sandbox = Sandbox::new();
    for position in ["100", "50"] {
        let provenance = bloomgate::Provenance {
            label: String::new(),
            position: Some(position.into()),
        };
        let filter = bloomgate::Filter::<str>::new(10, 0.01).unwrap();
        filter.save_as(sandbox.path(position), &provenance).unwrap();
    }
    for (inputs, position) in [
        ("100 100", Some("100")),
        ("100 50", None),
        ("--intersection 50 50", None),
    ] {
        sandbox.run(&format!("merge -o m.bf {inputs}")).ok();
        assert_eq!(
            sandbox.run("info m.bf --json").json()["position"].as_str(),
            position
        );
    }
}

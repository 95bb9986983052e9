use crate::sandbox::{Sandbox, users};

#[test]
fn passes_a_sound_filter_and_names_a_missing_key() {
    let sandbox = Sandbox::new();
    sandbox.pipe("build -o f.bf -n 20k", users(0..20_000)).ok();
    let report = sandbox.pipe("verify f.bf --json", users(0..20_000)).json();
    assert_eq!(report["keys_checked"], 20_000);
    assert!(
        (0.008..0.0113).contains(&report["measured_rate"].as_f64().unwrap()),
        "{report}"
    );

    let outcome = sandbox.pipe("verify f.bf", "user:1\nstranger\nuser:2\n");
    assert!(
        outcome.code == 1 && outcome.stdout.contains("stranger"),
        "{outcome:?}"
    );
    assert!(outcome.stderr.contains("1 of 3 keys are missing"));
}

#[test]
fn fails_an_overfull_filter() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe("build -o f.bf -n 10k --allow-overfull", users(0..12_000))
        .ok();
    let outcome = sandbox.run("verify f.bf");
    assert!(
        outcome.code == 1 && outcome.stderr.contains("rate is missed"),
        "{outcome:?}"
    );
}

#[test]
fn damage_is_an_error_in_every_verb() {
    let sandbox = Sandbox::new();
    sandbox.pipe("build -o f.bf", "a\n").ok();
    let mut bytes = sandbox.read("f.bf");
    sandbox.write("cut.bf", &bytes[..bytes.len() - 1]);
    bytes[500] ^= 1;
    sandbox.write("flipped.bf", bytes);
    for verb in ["verify", "check", "info", "add"] {
        sandbox
            .run(&format!("{verb} flipped.bf"))
            .fails_with(&["flipped.bf", "checksum"]);
        sandbox
            .run(&format!("{verb} cut.bf"))
            .fails_with(&["cut.bf", "bytes long"]);
    }
}

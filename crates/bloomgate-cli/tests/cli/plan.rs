use crate::sandbox::Sandbox;

fn classic(options: &str, fact: &str) -> f64 {
    let plans = Sandbox::new().run(&format!("plan --json {options}")).json();
    assert_eq!(plans[1]["layout"], "classic");
    plans[1][fact].as_f64().unwrap()
}

#[test]
fn known_sizes() {
    assert_eq!((classic("-n 1000 -p 0.1%", "bytes") / 100.0).round(), 18.0);
    assert!(
        Sandbox::new()
            .run("plan -n 1e9 -p 0.01%")
            .ok()
            .contains("2.40 GB")
    );
}

#[test]
fn known_savings() {
    let percent = |hits, fact| {
        (classic(&format!("-n 10M -p 1% --hit-ratio {hits}"), fact) * 1e3).round() / 10.0
    };
    assert_eq!(percent("20%", "requests_that_reach_the_database"), 20.8);
    assert_eq!(percent("10%", "maybes_that_are_real"), 91.7);
    assert_eq!(percent("1%", "maybes_that_are_real"), 50.3);
}

#[test]
fn a_memory_budget_settles_what_is_left_out() {
    assert!(classic("--memory 1GiB", "bytes") <= f64::from(1 << 30));
    assert!((8.9e8..9.0e8).contains(&classic("--memory 1GiB", "capacity")));
    assert!(classic("--memory 2MB -n 1M", "false_positive_rate") < 0.0005);
    let plans = Sandbox::new()
        .run("plan --json -n 1M -p 1% --memory 1.25MB")
        .json();
    assert_eq!(
        [&plans[0]["fits_in_memory"], &plans[1]["fits_in_memory"]],
        [false, true]
    );
}

#[test]
fn edge_parameters_are_refused_by_name() {
    let sandbox = Sandbox::new();
    sandbox.run("plan").fails_with(&["-n", "--memory"]);
    sandbox
        .run("plan -n 1e9 -p 1e-15")
        .fails_with(&["lowest possible"]);
    sandbox.run("plan -n 1e15").fails_with(&["bytes"]);
    for rate in ["0", "1", "NaN", "-1"] {
        sandbox
            .run(&format!("plan -n 10 --rate={rate}"))
            .fails_with(&["1% or 0.01"]);
    }
    sandbox.run("plan -n 0 -p 0.99").ok();
}

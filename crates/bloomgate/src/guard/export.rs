//! A guard's numbers through the `metrics` crate.

use metrics::{counter, gauge};

use super::{GuardStats, Trust};

impl GuardStats {
    /// Hands these numbers to the `metrics` recorder, labelled `guard="name"`.
    ///
    /// Call it on each scrape or from a timer, so that reads never touch the recorder.
    pub fn export(&self, name: &str) {
        let labels = [("guard", name.to_owned())];
        for (metric, count) in [
            ("bloomgate_reads_skipped_total", self.skipped),
            ("bloomgate_reads_audited_total", self.audited),
            ("bloomgate_reads_passed_total", self.passed),
            ("bloomgate_reads_unknown_total", self.unknown),
            ("bloomgate_true_positives_total", self.true_positives),
            ("bloomgate_false_positives_total", self.false_positives),
            ("bloomgate_bypassed_total", self.bypassed),
            ("bloomgate_writes_total", self.writes),
            ("bloomgate_writes_refused_total", self.refused_writes),
            ("bloomgate_writes_late_total", self.late_writes),
        ] {
            counter!(metric, &labels).absolute(count);
        }

        let filter = &self.filter;
        let age = filter.age.map(|age| age.as_secs_f64());
        let trusted = filter.trust == Trust::Trusted;
        for (metric, value) in [
            (
                "bloomgate_writes_in_doubt",
                Some(self.writes_in_doubt as f64),
            ),
            ("bloomgate_observed_rate", self.observed_rate()),
            ("bloomgate_precision", self.precision()),
            ("bloomgate_filter_fill", Some(filter.fill)),
            ("bloomgate_filter_bytes", Some(filter.bytes as f64)),
            ("bloomgate_filter_age_seconds", age),
            ("bloomgate_filter_trusted", Some(trusted.into())),
            ("bloomgate_rebuild_due", Some(self.rebuild_due().into())),
        ] {
            if let Some(value) = value {
                gauge!(metric, &labels).set(value);
            }
        }

        let [guard] = labels;
        let labels = [guard, ("label", filter.label.clone())];
        gauge!("bloomgate_filter_info", &labels).set(1);
    }
}

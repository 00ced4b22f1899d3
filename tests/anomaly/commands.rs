//! `--task anomaly` and `--report` in the commands, and the files that they write.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use relm_hw::data::{Dataset, Targets};
use relm_hw::training::PredictionPage;

use super::{Workspace, parse_results};
use crate::support::assert_contains;

const JOB: &str = "--task anomaly --hidden 16 --pes 4 --data normal.csv";

/// In normal.csv, `y` follows `x`. In test.csv, every tenth row has the opposite sign and the label 1.
fn create_workspace() -> Workspace {
    let (workspace, mut random) = (Workspace::new(), ChaCha8Rng::seed_from_u64(1));
    let mut draw_row = |sign: f64| {
        let x = random.random_range(0.5..1.0) * if random.random() { 1.0 } else { -1.0 };
        format!("{x:.4},{:.4}", sign * x + random.random_range(-0.1..0.1))
    };
    workspace.write_lines("normal.csv", "x,y", (0..600).map(|_| draw_row(1.0)));
    let labels = (0..200).map(|row| f64::from(row % 10 == 0));
    workspace.write_lines(
        "test.csv",
        "x,y,fault",
        labels.map(|label| format!("{},{label}", draw_row(1.0 - 2.0 * label))),
    );
    workspace
}

fn read_threshold(workspace: &Workspace, directory: &str) -> Option<f64> {
    let table: toml::Table = workspace.read_file(&format!("{directory}/design.toml")).parse().unwrap();
    table.get("threshold").and_then(toml::Value::as_float)
}

#[test]
fn train_and_predict_give_the_same_scores_and_flags() {
    let workspace = create_workspace();
    let report = workspace.run_json(&format!("train {JOB} --test test.csv --label fault --save model.json --predictions scores.csv --report page.html"));
    assert_eq!(report["score"]["metric"], "auc");
    for pointer in ["/score/fixed", "/score/float64", "/anomaly/detection_rate"] {
        assert!(report.pointer(pointer).unwrap().as_f64() > Some(0.999), "{pointer}");
    }
    let predictions = workspace.run_command("predict --model model.json --data test.csv");
    assert_eq!(predictions, workspace.read_file("scores.csv"));
    let (results, threshold) =
        (parse_results(&predictions), report["anomaly"]["threshold"].as_f64().unwrap());
    assert_eq!(results.len(), 200);
    assert!(results.iter().all(|&(score, flag)| flag == u8::from(score > threshold)));
    assert_contains(workspace.read_file("page.html"), &["ROC curve", "Histogram of the scores", "threshold"]);
}

#[test]
fn generated_core_has_the_threshold_of_the_saved_model() {
    let workspace = create_workspace();
    let report = workspace.run_json(&format!("train {JOB} --save model.json --report page.html"));
    assert!(report["score"]["fixed"].is_null() && !workspace.read_file("page.html").contains("ROC curve"));
    let threshold =
        workspace.run_json("predict --model model.json --data test.csv")["anomaly"]["threshold"].as_f64();
    assert!(threshold.is_some());
    let generate = |options: &str, directory: &str| {
        workspace.run_command(&format!("gen {options} -o {directory}"));
        read_threshold(&workspace, directory)
    };
    assert_eq!(generate(JOB, "core"), threshold);
    assert_eq!(generate("--config core/design.toml --pes 2", "smaller"), threshold);
    assert_eq!(generate("--config core/design.toml --data normal.csv", "same"), threshold);
    assert_eq!(generate("--config core/design.toml --seed 2", "other"), None);
    let lower = generate("--config core/design.toml --data normal.csv --false-alarm-rate 0.2", "sensitive");
    assert!(lower.is_some() && lower < threshold);
    assert_eq!(generate(&format!("{JOB} --threshold 12.5"), "given"), Some(12.5));
}

#[test]
fn report_keeps_names_as_text() {
    let workspace = Workspace::new();
    let rows = (0..90).map(|row| format!("{},{},{}", row % 3, row % 7, ["<i>", "a&b", "</svg>"][row % 3]));
    workspace.write_lines("data.csv", "x,<script>,<b>", rows);
    workspace.run_command("train --hidden 8 --data data.csv --report classes.html");
    workspace
        .run_command("train --hidden 8 --data data.csv --label <script> --task regress --report values.html");
    for (name, caption) in [("classes.html", "error rate"), ("values.html", "RMS error")] {
        let page = workspace.read_file(name);
        assert!(
            page.contains(caption) && ["<script>", "<b>", "<i>"].iter().all(|tag| !page.contains(tag)),
            "{page}"
        );
        assert_eq!(page.matches("<svg").count(), page.matches("</svg>").count());
    }
}

#[test]
fn report_size_does_not_grow_with_the_rows() {
    let mut page = PredictionPage::new(Dataset::generate_waveform(10, 10, 1).schema());
    let classes = Targets::Classes((0..512).map(|row| row % 3).collect());
    page.add(&classes, &classes);
    let first_length = page.render_html("", None).len();
    (1..256).for_each(|_| page.add(&classes, &classes));
    let text = page.render_html("", None);
    assert!(text.len() < first_length * 11 / 10);
    assert_contains(text, &["256 consecutive rows"]);
}

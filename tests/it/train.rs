//! `train` and `eval`.

use std::{fs, process::Command};

use serde_json::Value;

use crate::support::*;

fn train(home: &Home, manifest: &str, out: &str) -> Command {
    let mut command = home.photodated();
    command.args(["train", manifest, "--out", out, "--backbone", backbone::REPOSITORY]);
    command
}

#[test]
fn the_head_learns_what_holds_on_unseen_collections() {
    let home = Home::new();
    let manifest = backbone::write_manifest(&home, 240);
    let report: Value = serde_json::from_str(&succeed(
        home.photodated().arg("eval").arg(manifest).args(["--cross-validate", "--json"]),
    ))
    .unwrap();
    let figure = |name: &str| report["all"][name].as_f64().unwrap();
    assert_eq!(figure("photos"), 240.0);
    // The labels' own noise is 10 years, and a constant guess would be 30 off.
    assert!((7.0..14.0).contains(&figure("mean_error")), "{}", report["all"]);
    assert!((0.7..0.95).contains(&figure("range_holds")), "{}", report["all"]);
    let with_anchors = &report["in_context"][3];
    assert_eq!((&with_anchors["arrangement"], &with_anchors["dated_share"]), (&"years".into(), &0.1.into()));
    assert!(with_anchors["error_ratio"].as_f64().unwrap() < 0.9, "{with_anchors}");
}

#[test]
fn eval_scores_what_date_says() {
    let home = Home::new();
    home.put("a.jpg", images::jpeg_of(1930, 1));
    home.put("one.csv", "path,year\na.jpg,1900\n");
    let report: Value =
        serde_json::from_str(&succeed(home.photodated().args(["eval", "scans/one.csv", "--json"]))).unwrap();
    assert_eq!(
        report["all"]["mean_error"].as_f64().unwrap(),
        home.date(&[])[0]["year"].as_f64().unwrap() - 1900.0
    );
}

#[test]
fn a_spreadsheets_manifest_gives_the_same_model_and_bad_rows_are_named() {
    let home = Home::new();
    let clean = fs::read_to_string(backbone::write_manifest(&home, 30)).unwrap();
    succeed(&mut train(&home, "scans/photos.csv", "clean.safetensors"));

    let saved = clean.replace("path,year", "Path , Year").replace(',', ";").replace('\n', "\r\n");
    home.put("saved.csv", format!("\u{feff}Our photos;;\r\n{saved};;\r\n0.jpg;1970s;\r\nlost.jpg;1950;\r\n"));
    let output =
        train(&home, "scans/saved.csv", "saved.safetensors").args(["--threads", "1"]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(stderr(&output).contains("line 34: 0.jpg: \"1970s\" is not a year"), "{}", stderr(&output));
    assert!(stderr(&output).contains("lost.jpg: cannot read the file"));
    assert!(
        fs::read(home.root.join("saved.safetensors")).unwrap()
            == fs::read(home.root.join("clean.safetensors")).unwrap()
    );
}

#[test]
fn it_refuses_too_little_and_overwrites_only_models() {
    let home = Home::new();
    backbone::write_manifest(&home, 5);
    refuse(&mut train(&home, "scans/photos.csv", "few.safetensors"), "at least 20 photos");
    refuse(&mut train(&home, "scans/photos.csv", "scans/0.jpg"), "is not a model that may be replaced");
    home.put("other.csv", "file,taken\n0.jpg,1950\n");
    refuse(&mut train(&home, "scans/other.csv", "none.safetensors"), "the columns \"path\" and \"year\"");
}

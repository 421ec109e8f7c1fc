//! The config file, and its place among the other settings.

use exif::Tag;
use photodated_proto::v1::Status;

use crate::support::{images::*, *};

#[test]
fn flags_beat_the_environment_which_beats_the_file() {
    let home = Home::new();
    home.put("a.jpg", jpeg_of(1950, 1));
    home.put("slides/b.jpg", jpeg_of(1950, 2));
    home.write_config(
        "\u{feff}years = \"1901\"\r\n[[folder]]\r\npath = \"~/scans/slides\"\r\nyears = \"1902\"\r\n",
    );
    let years = |environment: &[(&str, &str)], flags: &[&str]| {
        let output = home
            .photodated()
            .envs(environment.iter().copied())
            .args(["date", "--json", "scans"])
            .args(flags)
            .output();
        json_lines(&output.unwrap()).iter().map(|result| result["year"].as_i64().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(years(&[], &[]), [1901, 1902]);
    assert_eq!(years(&[("PHOTODATED_YEARS", "1903")], &[]), [1903, 1903]);
    assert_eq!(years(&[("PHOTODATED_YEARS", "1903")], &["--years", "1904"]), [1904, 1904]);
}

#[test]
fn the_file_alone_runs_the_daemon() {
    let home = Home::new();
    let copy = home.put("copies/a.jpg", dated_jpeg(1));
    let camera = home.put("b.jpg", dated_jpeg(2));
    let scan = home.put(
        "c.jpg",
        with_exif(
            &jpeg_of(1950, 3),
            &[(Tag::Model, "Zeta 9"), (Tag::DateTimeOriginal, "2021:03:04 10:11:12")],
        ),
    );
    home.write_config(
        r#"watch = ["~/scans"]
           plugins = ["xmp"]
           settle_seconds = 0
           xmp.set_date = "always"
           scanner = [{ model = "zeta" }]
           folder = [{ path = "~/scans/copies", dates = "ignore" }]"#,
    );
    let daemon = Daemon::run(&home, &mut home.photodated());
    daemon.wait_for(&copy, Status::Estimated);
    daemon.wait_for(&camera, Status::Dated);
    daemon.wait_for(&scan, Status::Estimated);
    let sidecar = || std::fs::read_to_string(scan.with_added_extension("xmp")).unwrap_or_default();
    eventually("the plugin has its option", || sidecar().contains("exif:DateTimeOriginal"));
}

#[test]
fn mistakes_are_named() {
    let home = Home::new();
    for (text, expected) in [
        ("tiels = \"all\"", "unknown field `tiels`"),
        ("\n\ndates = \"sometimes\"", "line 3"),
        ("years = \"the sixties\"", "a range such as 1960-1999"),
        ("[[scanner]]\nmodel = \"\"", "needs a make"),
    ] {
        home.write_config(text);
        refuse(home.photodated().args(["date", "scans"]), expected);
        refuse(home.photodated().args(["date", "scans"]), "config.toml");
    }
}

#[test]
fn the_example_is_valid_with_every_key_switched_on() {
    let home = Home::new();
    home.put("a.jpg", jpeg_of(1950, 1));
    // A comment has a space after its `#`; a key that is switched off has none.
    let lines = include_str!("../../config/photodated.toml").lines();
    let switched_on: Vec<_> = lines
        .map(|line| line.strip_prefix('#').filter(|rest| !rest.starts_with(' ')).unwrap_or(line))
        .collect();
    assert!(switched_on.iter().any(|line| line.starts_with("dates = ")));
    home.write_config(switched_on.join("\n"));
    assert_eq!(home.date(&[])[0]["status"], "estimated");
}

//! Context through the daemon and `date`. The model behind it has tests of its own.

use std::fs;

use exif::Tag;
use photodated_proto::v1::{self, Status};

use crate::support::{images::*, *};

fn taken_in(year: i32, seed: u64) -> Vec<u8> {
    with_exif(&jpeg_of(year, seed), &[(Tag::DateTimeOriginal, &format!("{year}:05:06 07:08:09"))])
}

fn listed(home: &Home) -> Vec<serde_json::Value> {
    let mut results = json_lines(&home.photodate().args(["list", "--json"]).output().unwrap());
    results.sort_by_key(|result| result["path"].to_string());
    results
}

#[test]
fn the_daemon_ends_where_date_does_whatever_the_order_of_arrival() {
    let home = Home::new();
    let mut rng = fastrand::Rng::with_seed(12);
    let mut files: Vec<_> = (0..60u64)
        .map(|number| {
            let (folder, year) =
                [("box", 1900), ("1950s", 1955), ("slides/mixed", rng.i32(1900..1990))][number as usize % 3];
            (
                format!("{folder}/img_{number}.jpg"),
                if number % 7 == 0 { taken_in(year, number) } else { jpeg_of(year, number) },
            )
        })
        .collect();
    rng.shuffle(&mut files);
    let daemon = Daemon::start(&home, &["--plugin", "xmp"]);
    let passing = home.put("box/passing.jpg", taken_in(1905, 99));
    for (round, files) in files.chunks(20).enumerate() {
        files.iter().for_each(|(name, content)| drop(home.put(name, content)));
        daemon.settle_at(20 * round + 21);
    }
    fs::remove_file(passing).unwrap();
    daemon.settle_at(60);

    let mut expected = home.date(&[]);
    expected.sort_by_key(|result| result["path"].to_string());
    assert_eq!(listed(&home), expected);
    let says = |words: &str| expected.iter().any(|result| result["evidence"].to_string().contains(words));
    assert!(says("the pixels alone say") && says("like it") && says("1950s\\\" says 1950-1959"));
    assert!(
        home.date(&["--context", "none"]).iter().all(|result| result["evidence"] == serde_json::json!([]))
    );
}

#[test]
fn a_confirmation_moves_its_album_and_an_acceptance_does_not() {
    let home = Home::new();
    let photos: Vec<_> =
        (0..8).map(|number| home.put(format!("roll/{number}.jpg"), jpeg_of(1950, number))).collect();
    let daemon = Daemon::start(&home, &["--plugin", "xmp"]);
    let before = daemon.settle_at(8);
    assert!(succeed(home.photodate().args(["questions", "--limit", "1"])).contains("/roll/"));

    succeed(home.photodate().args(["confirm", "scans/roll/0.jpg", "1962", "--accept"]));
    assert!(daemon.settle_at(8)[1..].iter().all(|photo| !photo.evidence.concat().contains("dated")));
    daemon.confirm(&photos[0], 1962).unwrap();
    let after = daemon.settle_at(8);
    assert!(
        before.iter().zip(&after).all(|(before, after)| after.year() > before.year() + 3),
        "{before:?}\n{after:?}"
    );

    let shown = succeed(home.photodate().args(["show", "scans/roll/3.jpg"]));
    assert!(shown.contains("evidence    1 dated photo like it: 1962"), "{shown}");
    let detail = daemon.get(&photos[3]).unwrap().detail.unwrap();
    let up_to =
        |year: i32| detail.probabilities[..(year + 1 - detail.first_year) as usize].iter().sum::<f32>();
    assert!(
        up_to(after[3].year() - 1) < 0.5 && up_to(after[3].year()) >= 0.5,
        "the distribution is the one in context"
    );
    let sidecar = || fs::read_to_string(photos[3].with_added_extension("xmp")).unwrap_or_default();
    eventually("the sidecar follows", || {
        sidecar().contains(&format!("<photodated:Year>{}<", after[3].year()))
    });

    succeed(home.photodate().args(["unconfirm", "scans/roll/0.jpg"]));
    assert_eq!(daemon.settle_at(8), before);
}

#[test]
fn dated_files_are_embedded_only_when_they_can_help() {
    let home = Home::new();
    (0..20).for_each(|number| drop(home.put(format!("phone_{number}.jpg"), taken_in(2018, number))));
    home.put("slides/a.jpg", taken_in(1935, 50));
    let broken = taken_in(1936, 51);
    home.put("slides/broken.jpg", &broken[..broken.len() - 500]);
    let daemon = Daemon::start(&home, &["--tiles", "none"]);
    daemon.settle_at(22);
    assert_eq!(daemon.status().views_inferred, 0);

    let scan = daemon.wait_for(&home.put("scan.jpg", jpeg_of(1930, 60)), Status::Estimated);
    assert_eq!(daemon.status().views_inferred, 2);
    assert_eq!(scan.evidence[1], "1 dated photo like it: 1935");
}

#[test]
fn an_import_changes_each_result_at_most_twice() {
    let home = Home::new();
    let staging = home.root.join("staging");
    fs::create_dir(&staging).unwrap();
    (0..400).for_each(|number| {
        fs::write(staging.join(format!("img_{number}.jpg")), jpeg_of(1950, number)).unwrap()
    });
    let daemon = Daemon::start(&home, &["--settle-seconds", "1"]);
    let mut stream =
        daemon.call(async |client| client.watch_changes(v1::WatchChangesRequest::default()).await).unwrap();
    let reader = daemon.runtime.spawn(async move {
        let mut results = 0;
        while let Some(v1::WatchChangesResponse { photo: Some(photo), .. }) = stream.message().await.unwrap()
        {
            if photo.path.ends_with("last.jpg") {
                break;
            }
            results += usize::from(photo.status() == Status::Estimated);
        }
        results
    });
    fs::rename(staging, home.scans.join("box")).unwrap();
    daemon.settle_at(400);
    home.put("last.jpg", "");
    let results = daemon.runtime.block_on(reader).unwrap();
    assert!((400..=800).contains(&results), "{results}");
}

//! The XMP plugin.

use std::{
    ffi::OsStr,
    fs::{self, File},
    os::unix::{
        ffi::OsStrExt,
        fs::{MetadataExt, PermissionsExt},
    },
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use photodate_sidecar::marks::NAMESPACE as OURS;
use photodated_proto::v1::Status;
use rustix::process::{Pid, Signal, kill_process};
use xmp_toolkit::{
    IterOptions, XmpMeta,
    xmp_ns::{DC, EXIF, IPTC_EXT, PHOTOSHOP},
};

use crate::support::{images::*, *};

const DIGIKAM: &str = "http://www.digikam.org/ns/1.0/";
const LIGHTROOM: &str = "http://ns.adobe.com/lightroom/1.0/";

fn sidecar(photo: &Path) -> PathBuf {
    photo.with_added_extension("xmp")
}

fn read(sidecar: &Path) -> XmpMeta {
    fs::read_to_string(sidecar).unwrap_or_default().parse().unwrap()
}

fn value(sidecar: &Path, namespace: &str, name: &str) -> Option<String> {
    Some(read(sidecar).property(namespace, name)?.value)
}

fn list(sidecar: &Path, namespace: &str, name: &str) -> Vec<String> {
    read(sidecar).property_array(namespace, name).map(|item| item.value).collect()
}

fn everything(sidecar: &Path) -> Vec<String> {
    let mut nodes: Vec<_> = read(sidecar)
        .iter(IterOptions::default())
        .map(|node| format!("{} {}", node.name, node.value.value))
        .collect();
    nodes.sort();
    nodes
}

/// As a manager does it.
fn set(sidecar: &Path, namespace: &str, name: &str, value: &str) {
    let mut packet = read(sidecar);
    packet.set_property(namespace, name, &value.into()).unwrap();
    fs::write(sidecar, packet.to_string()).unwrap();
}

fn sync(home: &Home, flags: &[&str]) -> String {
    succeed(home.photodate().arg("xmp").args(flags))
}

#[test]
fn a_dropped_scan_comes_out_tagged() {
    let home = Home::new();
    let daemon = Daemon::start(&home, &["--plugin", "xmp"]);
    let camera = home.put("camera.jpg", dated_jpeg(2));
    let path = home.put("it's \"$(here)\" <&> é.jpg", jpeg_of(1930, 1));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o440)).unwrap();
    let before = path.metadata().unwrap();
    let photo = daemon.wait_for(&path, Status::Estimated);
    let (file, year) = (sidecar(&path), photo.year());
    eventually("the sidecar is there", || file.exists());

    let ours = ["Year", "Earliest", "Latest", "Confidence", "Model", "Fingerprint"]
        .map(|name| value(&file, OURS, name).unwrap());
    let numbers = [year, photo.earliest(), photo.latest()].map(|number| number.to_string());
    assert_eq!(
        ours[..],
        [&numbers[..], &[format!("{:.2}", photo.confidence()), photo.model, photo.fingerprint]].concat()
    );
    assert_eq!(value(&file, IPTC_EXT, "CircaDateCreated"), Some(format!("{year}~")));
    assert_eq!(list(&file, DIGIKAM, "TagsList")[0], format!("Estimated date/{}0s/{year}", year / 10));
    assert_eq!(
        list(&file, LIGHTROOM, "hierarchicalSubject")[0],
        format!("Estimated date|{}0s|{year}", year / 10)
    );
    assert!(list(&file, DC, "subject")[1].ends_with(" confidence"));
    assert_eq!(value(&file, EXIF, "DateTimeOriginal"), None, "an estimate is not shown as a fact");
    assert_eq!(file.metadata().unwrap().mode() & 0o777, 0o640);

    let after = path.metadata().unwrap();
    assert_eq!((after.ctime_nsec(), after.len()), (before.ctime_nsec(), before.len()));
    assert!(!sidecar(&camera).exists());
    assert_eq!(sync(&home, &[]), "", "a second run changes nothing");
}

#[test]
fn it_merges_and_undo_restores() {
    let home = Home::new();
    let theirs = xmp(r#"<xmp:Rating>4</xmp:Rating>
        <other:History><rdf:Seq><rdf:li other:Step="crop &amp; tilt"/></rdf:Seq></other:History>
        <dc:description><rdf:Alt><rdf:li xml:lang="x-default">Am Meer</rdf:li></rdf:Alt></dc:description>
        <dc:subject><rdf:Bag><rdf:li>beach</rdf:li><rdf:li>1974</rdf:li></rdf:Bag></dc:subject>"#);
    let (photo, alone) = (home.put("a.jpg", jpeg_of(1930, 1)), home.put("b.jpg", jpeg_of(1930, 2)));
    let file = home.put("a.xmp", &theirs);
    let before = everything(&file);
    let daemon = Daemon::start(&home, &[]);
    daemon.settle_at(2);

    assert_eq!(sync(&home, &["--dry-run"]).lines().count(), 2);
    assert!(fs::read_to_string(&file).unwrap() == theirs && !sidecar(&alone).exists());
    sync(&home, &[]);
    daemon.confirm(&photo, 1974).unwrap();
    sync(&home, &[]);
    assert!(!sidecar(&photo).exists(), "the existing sidecar is used");
    assert_eq!(list(&file, DC, "subject"), ["beach", "1974", "high confidence"]);
    assert_eq!(
        list(&file, DIGIKAM, "TagsList"),
        ["beach", "1974", "Estimated date/1970s/1974", "Estimated date/high confidence"]
    );
    assert_eq!(value(&file, EXIF, "DateTimeOriginal").unwrap(), "1974-07-01T12:00:00");
    assert_eq!(value(&file, PHOTOSHOP, "DateCreated").unwrap(), "1974-07-01T12:00:00");

    sync(&home, &["--undo"]);
    assert_eq!(everything(&file), before);
    assert!(!sidecar(&alone).exists());
}

#[test]
fn embedded_keywords_are_not_hidden() {
    let home = Home::new();
    let in_iptc =
        home.put(OsStr::from_bytes(b"caf\xe9.jpg"), with_iptc(&jpeg_of(1930, 1), &[(25, "harbour")]));
    let in_xmp = home.put(
        "b.jpg",
        with_xmp(&jpeg_of(1930, 2), "<dc:subject><rdf:Bag><rdf:li>harbour</rdf:li></rdf:Bag></dc:subject>"),
    );
    let daemon = Daemon::start(&home, &[]);
    daemon.settle_at(2);
    sync(&home, &[]);
    for file in [sidecar(&in_iptc), sidecar(&in_xmp)] {
        for (namespace, name) in [(DC, "subject"), (DIGIKAM, "TagsList"), (LIGHTROOM, "hierarchicalSubject")]
        {
            assert_eq!(list(&file, namespace, name)[0], "harbour");
        }
    }
    sync(&home, &["--undo"]);
    assert_eq!(fs::read_dir(&home.scans).unwrap().count(), 2);
}

#[test]
fn our_date_is_known_as_ours_and_a_correction_as_a_persons() {
    let home = Home::new();
    home.write_config("xmp.set_date = \"always\"");
    let photo = home.put("a.jpg", jpeg_of(1930, 1));
    let file = sidecar(&photo);
    let daemon = Daemon::start(&home, &["--plugin", "xmp"]);
    let year = daemon.wait_for(&photo, Status::Estimated).year();
    eventually("the date is set", || value(&file, EXIF, "DateTimeOriginal").is_some());

    set(&file, EXIF, "DateTimeOriginal", &format!("{year}:07:01 12:00:00.000"));
    assert_eq!(home.date(&[])[0]["status"], "estimated");

    // darktable changes one of the two dates only.
    set(&file, EXIF, "DateTimeOriginal", "1969:03:04 05:06:07.000");
    assert_eq!(daemon.wait_for(&photo, Status::Confirmed).year, Some(1969));
    eventually("the keyword follows", || list(&file, DC, "subject") == ["1969", "high confidence"]);
    assert_eq!(
        value(&file, PHOTOSHOP, "DateCreated"),
        None,
        "our stale date would outrank theirs in digiKam"
    );

    daemon.confirm(&photo, 1955).unwrap();
    eventually("the later word wins", || list(&file, DC, "subject")[0] == "1955");
    assert_eq!(value(&file, EXIF, "DateTimeOriginal").unwrap(), "1969:03:04 05:06:07.000");
    set(&file, EXIF, "DateTimeOriginal", "1944:03:04 05:06:07.000");
    eventually("and so does a still later one", || list(&file, DC, "subject")[0] == "1944");
}

#[test]
fn an_old_date_and_keyword_that_a_manager_writes_back_are_still_ours() {
    let home = Home::new();
    let photo = home.put("a.jpg", jpeg_of(1930, 1));
    let file = sidecar(&photo);
    let daemon = Daemon::start(&home, &[]);
    for year in [1931, 1942] {
        daemon.confirm(&photo, year).unwrap();
        sync(&home, &[]);
    }
    succeed(home.photodate().args(["unconfirm", "scans/a.jpg"]));
    sync(&home, &[]);

    set(&file, EXIF, "DateTimeOriginal", "1931:07:01 12:00:00.000");
    set(&file, LIGHTROOM, "hierarchicalSubject[1]", "Estimated date|1930s|1931");
    assert_eq!(home.date(&[])[0]["status"], "estimated");
    daemon.confirm(&photo, 1955).unwrap();
    sync(&home, &[]);
    assert_eq!(value(&file, EXIF, "DateTimeOriginal").unwrap(), "1955-07-01T12:00:00");
    assert_eq!(
        list(&file, LIGHTROOM, "hierarchicalSubject"),
        ["Estimated date|1950s|1955", "Estimated date|high confidence"]
    );
}

#[test]
fn a_date_that_the_daemon_has_not_seen_yet_is_kept() {
    let home = Home::new();
    let photo = home.put("a.jpg", jpeg_of(1930, 1));
    let daemon = Daemon::start(&home, &["--settle-seconds", "3600"]);
    daemon.confirm(&photo, 1974).unwrap();
    home.put("a.jpg.xmp", xmp_with_date("summer 1961"));
    sync(&home, &["--set-date", "always"]);
    assert_eq!(value(&sidecar(&photo), EXIF, "DateTimeOriginal").unwrap(), "summer 1961");
}

#[test]
fn a_file_time_from_darktable_is_replaced_and_restored() {
    let home = Home::new();
    let photo = home.put("a.jpg", jpeg_of(1930, 1));
    let touch = |seconds| {
        File::options()
            .append(true)
            .open(&photo)
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds))
            .unwrap()
    };
    touch(1_600_000_000);
    let file = home.put("a.jpg.xmp", xmp_with_date("2020:09:13 12:26:40.000"));
    let daemon = Daemon::start(&home, &[]);
    daemon.wait_for(&photo, Status::Estimated);
    sync(&home, &[]);

    touch(1_700_000_000);
    assert_eq!(home.date(&[])[0]["status"], "estimated", "a copy that loses the file time changes nothing");
    daemon.confirm(&photo, 1890).unwrap();
    sync(&home, &[]);
    assert_eq!(value(&file, EXIF, "DateTimeOriginal").unwrap(), "1890-07-01T12:00:00");
    sync(&home, &["--undo"]);
    assert_eq!(value(&file, EXIF, "DateTimeOriginal").unwrap(), "2020:09:13 12:26:40.000");
}

#[test]
fn our_fields_do_not_pass_to_the_next_file_of_that_name() {
    let home = Home::new();
    let photo = home.put("scan001.jpg", jpeg_of(1930, 1));
    let daemon = Daemon::start(&home, &["--plugin", "xmp"]);
    daemon.confirm(&photo, 1931).unwrap();
    eventually("the date is set", || value(&sidecar(&photo), EXIF, "DateTimeOriginal").is_some());

    fs::write(&photo, jpeg_of(1990, 2)).unwrap();
    let year = daemon.wait_for(&photo, Status::Estimated).year().to_string();
    eventually("it describes the new photo", || list(&sidecar(&photo), DC, "subject")[0] == year);
    assert_eq!(value(&sidecar(&photo), EXIF, "DateTimeOriginal"), None);

    let renamed = home.scans.join("picnic.jpg");
    fs::rename(&photo, &renamed).unwrap();
    eventually("the sidecar has moved", || sidecar(&renamed).exists() && !sidecar(&photo).exists());
}

#[test]
fn a_sidecar_of_two_files_is_given_back() {
    let home = Home::new();
    home.put("a.jpg", jpeg_of(1930, 1));
    let common = home.put("a.xmp", xmp("<dc:subject><rdf:Bag><rdf:li>beach</rdf:li></rdf:Bag></dc:subject>"));
    let theirs = everything(&common);
    let daemon = Daemon::start(&home, &[]);
    daemon.settle_at(1);
    sync(&home, &[]);
    assert_ne!(everything(&common), theirs);

    home.put("a.png", encode(&picture(1990, 2, 30, 20), image::ImageFormat::Png));
    daemon.settle_at(2);
    sync(&home, &[]);
    assert_eq!(everything(&common), theirs);
    for name in ["a.jpg.xmp", "a.png.xmp"] {
        assert_eq!(list(&home.scans.join(name), DC, "subject")[0], "beach");
    }
}

#[test]
fn a_sidecar_that_would_lose_something_is_left_alone() {
    let home = Home::new();
    let texts =
        [xmp("<xmp:Rating>4</xmp:Rating>")[..150].to_owned(), xmp("<dc:title>one<b>two</b></dc:title>")];
    for (number, text) in texts.iter().enumerate() {
        home.put(format!("{number}.jpg"), jpeg_of(1930, number as u64));
        home.put(format!("{number}.jpg.xmp"), text);
    }
    let fine = home.put("fine.jpg", jpeg_of(1930, 9));
    let daemon = Daemon::start(&home, &[]);
    daemon.settle_at(3);
    (0..2).for_each(|number| drop(daemon.confirm(&home.scans.join(format!("{number}.jpg")), 1950).unwrap()));

    let output = home.photodate().arg("xmp").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    for (number, text) in texts.iter().enumerate() {
        assert!(
            stderr(&output).contains(&format!("{number}.jpg.xmp was left as it is: it is malformed")),
            "{}",
            stderr(&output)
        );
        assert_eq!(&fs::read_to_string(home.scans.join(format!("{number}.jpg.xmp"))).unwrap(), text);
    }
    assert!(sidecar(&fine).exists());
}

#[test]
fn the_daemon_restarts_its_plugin_and_takes_it_along_when_killed() {
    let home = Home::new();
    let daemon = Daemon::start(&home, &["--plugin", "xmp"]);
    let socket = daemon.address.to_string();
    let plugin = || {
        let is_ours = |process: &fs::DirEntry| {
            fs::read(process.path().join("cmdline"))
                .is_ok_and(|line| String::from_utf8_lossy(&line).contains(&socket))
        };
        Pid::from_raw(
            fs::read_dir("/proc").unwrap().flatten().find(is_ours)?.file_name().to_str()?.parse().ok()?,
        )
    };
    eventually("the plugin runs", || plugin().is_some());
    kill_process(plugin().unwrap(), Signal::KILL).unwrap();
    let photo = home.put("a.jpg", jpeg_of(1930, 1));
    eventually("its successor writes", || sidecar(&photo).exists());
    drop(daemon);
    eventually("the plugin has ended", || plugin().is_none());
}

#[test]
fn following_outlasts_a_restart_and_a_new_store() {
    let home = Home::new();
    let mut follower = home
        .photodate()
        .args(["xmp", "--follow"])
        .stdout(File::create(home.root.join("out")).unwrap())
        .spawn()
        .unwrap();
    for number in 0..3 {
        let photo = home.put(format!("{number}.jpg"), jpeg_of(1930, number));
        let daemon = Daemon::start(&home, &[]);
        eventually("the new photo is tagged", || sidecar(&photo).exists());
        assert!(daemon.terminate().success());
        if number == 1 {
            fs::remove_dir_all(home.state()).unwrap();
        }
    }
    follower.kill().unwrap();
    follower.wait().unwrap();
}

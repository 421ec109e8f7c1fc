use jiff::civil::date;
use photodate_sidecar::marks::Marks;

use super::*;
use crate::dating::metadata::{
    Device,
    Role::{Digitized, Modified, Original},
    Sidecar,
};

const CAMERA: [&str; 3] = ["EASTMAN KODAK COMPANY", "KODAK CX7530 ZOOM DIGITAL CAMERA", ""];
const FLATBED: [&str; 3] = ["EPSON", "Perfection V600", ""];
const MINILAB: [&str; 3] = ["FUJI PHOTO FILM CO., LTD.", "SP-3000", "FDi V4.5"];
const SCAN_TIME: &str = "2021:03:04 10:11:12";

fn tags(dates: &[(Role, &str)]) -> Vec<DateTag> {
    dates.iter().map(|(role, text)| DateTag { name: "Tag", role: *role, text: (*text).into() }).collect()
}

fn file([make, model, software]: [&str; 3], dates: &[(Role, &str)]) -> Metadata {
    let device = Device { make: make.into(), model: model.into(), software: software.into() };
    Metadata { device, dates: tags(dates), ..Metadata::default() }
}

fn with_sidecar(metadata: Metadata, dates: &[&str]) -> Metadata {
    let dates: Vec<_> = dates.iter().map(|text| (Original, *text)).collect();
    Metadata { sidecars: vec![Sidecar { file_name: "a.jpg.xmp".into(), dates: tags(&dates) }], ..metadata }
}

fn judge(metadata: &Metadata, dates: Dates) -> Judgement {
    Policy { scanners: &Scanner::built_in(), this_year: 2027 }.judge(metadata, dates)
}

fn year(metadata: &Metadata, dates: Dates) -> Option<i32> {
    match judge(metadata, dates).verdict {
        Verdict::Dated(capture) => Some(capture.year),
        Verdict::Undated { .. } => None,
        Verdict::Unknown { cause } => panic!("{cause}"),
    }
}

#[test]
fn capture_dates_are_told_from_other_dates() {
    let all = |text| vec![(Original, text), (Digitized, text), (Modified, text)];
    for (case, device, dates, expected) in [
        ("a camera by a scanner maker", CAMERA, all(SCAN_TIME), Some(2021)),
        ("only an editor's time", CAMERA, vec![(Modified, SCAN_TIME)], None),
        ("zeros", CAMERA, vec![(Original, "0000:00:00 00:00:00"), (Modified, SCAN_TIME)], None),
        (
            "zeros do not hide a valid tag",
            CAMERA,
            vec![(Original, "0000:00:00"), (Original, "1993")],
            Some(1993),
        ),
        ("the Unix epoch", CAMERA, all("1970:01:01 00:00:00"), None),
        ("a scanner's time", FLATBED, all(SCAN_TIME), None),
        ("a scanner's only tag", FLATBED, vec![(Original, SCAN_TIME)], None),
        (
            "a scan edited later",
            FLATBED,
            vec![(Original, SCAN_TIME), (Digitized, SCAN_TIME), (Modified, "2024:01:02 03:04:05")],
            None,
        ),
        (
            "a scanner's time repeated in IPTC",
            FLATBED,
            vec![(Original, SCAN_TIME), (Original, "20210304")],
            None,
        ),
        (
            "typed before the scan",
            FLATBED,
            vec![(Original, "2003:05:06 07:08:09"), (Digitized, SCAN_TIME)],
            Some(2003),
        ),
        ("typed into every tag", FLATBED, all("1974:05:06 07:08:09"), Some(1974)),
        ("typed with a round time", FLATBED, all("1999:06:01 12:00:00"), Some(1999)),
        ("a dead clock", MINILAB, all("1988:01:01 00:14:27"), None),
        ("1988 typed on a lab scan", MINILAB, vec![(Original, "1988:07:01 12:00:00")], Some(1988)),
    ] {
        assert_eq!(year(&file(device, &dates), Dates::Capture), expected, "{case}");
    }
}

#[test]
fn the_dates_option_widens_or_ends_skipping() {
    assert_eq!(year(&file(FLATBED, &[(Modified, SCAN_TIME)]), Dates::Any), Some(2021));
    assert_eq!(year(&file(FLATBED, &[(Original, "    :  :  ")]), Dates::Any), None);
    assert_eq!(year(&file(CAMERA, &[(Original, SCAN_TIME)]), Dates::Ignore), None);
}

#[test]
fn a_sidecar_date_is_a_persons_unless_it_was_copied() {
    let scan = || file(FLATBED, &[(Original, SCAN_TIME), (Digitized, SCAN_TIME)]);
    assert_eq!(year(&with_sidecar(scan(), &["2019-08-09T10:11:12"]), Dates::Capture), Some(2019));

    let copied = with_sidecar(scan(), &["2021-03-04T10:11:12.000"]);
    assert_eq!(year(&copied, Dates::Capture), None);
    assert_eq!(judge(&copied, Dates::Capture).replaceable_dates, ["2021-03-04T10:11:12.000"]);

    let mut from_darktable = with_sidecar(Metadata::default(), &["2020:09:13 12:26:40.000"]);
    from_darktable.file_times = vec![date(2020, 9, 13).at(12, 26, 40, 700_000_000)];
    assert_eq!(year(&from_darktable, Dates::Capture), None);
}

#[test]
fn our_date_never_counts_but_its_correction_does() {
    let marked = |metadata| {
        let marks = Marks { written_date: Some("1974-07-01T12:00:00".into()), ..Marks::default() };
        Metadata { marks: vec![marks], ..metadata }
    };
    let respelled = with_sidecar(Metadata::default(), &["1974:07:01 12:00:00.000"]);
    assert_eq!(year(&marked(respelled), Dates::Capture), None);
    let copied_into_the_file = file(FLATBED, &[(Original, "1974:07:01 12:00:00"), (Original, "19740701")]);
    assert_eq!(year(&marked(copied_into_the_file), Dates::Any), None);
    let corrected = with_sidecar(Metadata::default(), &["1974-07-01T12:00:00", "1969:07:01 12:00:00.000"]);
    assert_eq!(year(&marked(corrected), Dates::Capture), Some(1969));
}

#[test]
fn unreadable_is_not_undated() {
    let damaged = Metadata { unreadable: vec!["its EXIF is damaged".into()], ..Metadata::default() };
    for metadata in [damaged, file(CAMERA, &[(Original, "6/16/74")])] {
        assert!(matches!(judge(&metadata, Dates::Capture).verdict, Verdict::Unknown { .. }));
        assert_eq!(year(&metadata, Dates::Ignore), None);
    }
}

#[test]
fn a_conflict_is_reported() {
    let metadata = file(CAMERA, &[(Original, "2001:01:01 01:11:11"), (Original, "19920101")]);
    let Verdict::Dated(capture) = judge(&metadata, Dates::Capture).verdict else { panic!("it is dated") };
    assert_eq!(capture.reason, "Tag 2001:01:01 01:11:11; Tag 19920101 disagrees");
}

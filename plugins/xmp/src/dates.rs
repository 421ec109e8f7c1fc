//! The capture date. Managers differ in which of two properties they read, so both are set.

use photodate_sidecar::marks::{FORMER_DATES, FOUND_DATE, Marks, WRITTEN_DATE, same_date};
use xmp_toolkit::{
    XmpMeta, XmpResult,
    xmp_ns::{EXIF, PHOTOSHOP},
};

use crate::packet::Own;

/// Each with our property that keeps what we replaced.
const PROPERTIES: [(&str, &str, &str); 2] = [
    (EXIF, "DateTimeOriginal", "ReplacedDateTimeOriginal"),
    (PHOTOSHOP, "DateCreated", "ReplacedDateCreated"),
];

fn values(packet: &XmpMeta) -> impl Iterator<Item = String> {
    PROPERTIES.into_iter().filter_map(|(namespace, name, _)| Some(packet.property(namespace, name)?.value))
}

/// Any date that is not known to be ours or a machine's is taken for a person's.
pub fn has_a_persons(packet: &XmpMeta, replaceable: &[String]) -> bool {
    let marks = Marks::read(packet).unwrap_or_default();
    let is_blank = |date: &str| date.chars().all(|character| "0:-.TZ+ ".contains(character));
    values(packet).any(|date| {
        !(is_blank(&date)
            || marks.wrote(&date)
            || marks.found(&date)
            || replaceable.iter().any(|known| same_date(known, &date)))
    })
}

/// A date that a person has removed is not put back.
pub fn are_current(packet: &XmpMeta, marks: &Marks, wanted: Option<&str>) -> bool {
    match wanted {
        Some(date) => marks.written_date.as_deref() == Some(date),
        None => !values(packet).any(|date| marks.wrote(&date)),
    }
}

pub fn add(
    packet: &mut XmpMeta,
    date: Option<&str>,
    replaceable: &[String],
    before: &Marks,
) -> XmpResult<()> {
    // The file time that gave it away may change.
    if let Some(found) = replaceable.first().or(before.found_date.as_ref()) {
        packet.set_own(FOUND_DATE, found)?;
    }
    for former in before.own_dates().filter(|former| Some(former.as_str()) != date) {
        packet.add_own(FORMER_DATES, former)?;
    }
    let Some(date) = date else { return Ok(()) };
    for (namespace, name, replaced) in PROPERTIES {
        if let Some(old) = packet.property(namespace, name) {
            packet.set_own(replaced, &old.value)?;
        }
        packet.set_property(namespace, name, &date.into())?;
    }
    packet.set_own(WRITTEN_DATE, date)
}

pub fn retract(packet: &mut XmpMeta, marks: &Marks) -> XmpResult<()> {
    let is_corrected = has_a_persons(packet, &[]);
    for (namespace, name, replaced) in PROPERTIES {
        if packet.property(namespace, name).is_some_and(|date| marks.wrote(&date.value)) {
            // A file time that came back would compete with the person's date in the other property.
            match packet.own(replaced).filter(|_| !is_corrected) {
                Some(old) => packet.set_property(namespace, name, &old.into())?,
                None => packet.delete_property(namespace, name)?,
            }
        }
    }
    Ok(())
}

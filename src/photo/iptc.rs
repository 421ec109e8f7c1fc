//! Dates from IPTC records.

use crate::dating::metadata::{DateTag, Metadata, Role};

const IPTC_RESOURCE: [u8; 2] = [0x04, 0x04];

/// Reads Photoshop image resources, one of which holds the IPTC records.
pub fn add_resources(metadata: &mut Metadata, mut resources: &[u8]) {
    while let Some((id, body, rest)) = next_resource(resources) {
        if id == IPTC_RESOURCE {
            add_records(metadata, body);
        }
        resources = rest;
    }
}

fn next_resource(bytes: &[u8]) -> Option<([u8; 2], &[u8], &[u8])> {
    let (id, rest) = bytes.strip_prefix(b"8BIM")?.split_first_chunk::<2>()?;
    let name_bytes = (usize::from(*rest.first()?) + 1).next_multiple_of(2);
    let (length, rest) = rest.get(name_bytes..)?.split_first_chunk::<4>()?;
    let length = u32::from_be_bytes(*length) as usize;
    let body = &rest[..length.min(rest.len())];
    Some((*id, body, rest.get(length.next_multiple_of(2)..).unwrap_or_default()))
}

pub fn add_records(metadata: &mut Metadata, mut records: &[u8]) {
    while let Some((dataset, value, rest)) = next_record(records) {
        let tag = match dataset {
            [2, 55] => Some(("IPTC DateCreated", Role::Original)),
            [2, 62] => Some(("IPTC DigitalCreationDate", Role::Digitized)),
            _ => None,
        };
        metadata.dates.extend(tag.map(|(name, role)| DateTag {
            name,
            role,
            text: String::from_utf8_lossy(value).into(),
        }));
        records = rest;
    }
}

fn next_record(bytes: &[u8]) -> Option<([u8; 2], &[u8], &[u8])> {
    let [0x1c, record, dataset, high, low, rest @ ..] = bytes else { return None };
    let (value, rest) = rest.split_at_checked(u16::from_be_bytes([*high, *low]).into())?;
    Some(([*record, *dataset], value, rest))
}

//! The XMP fields by which a plugin's writing is told from a person's.
//! The XMP plugin writes them, and the daemon reads them.

use xmp_toolkit::XmpMeta;

pub const NAMESPACE: &str = "urn:photodated:xmp:1.0/";
pub const PREFIX: &str = "photodated";

pub const FINGERPRINT: &str = "Fingerprint";
pub const WRITTEN_DATE: &str = "WrittenDate";
pub const FORMER_DATES: &str = "FormerDates";
pub const FOUND_DATE: &str = "FoundDate";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks {
    /// The picture that the fields describe.
    pub fingerprint: String,
    /// The capture date that the plugin set.
    pub written_date: Option<String>,
    /// Those that it set before. A manager that has imported one may write it back.
    pub former_dates: Vec<String>,
    /// A date that was there first and is no person's, such as a file time.
    pub found_date: Option<String>,
}

impl Marks {
    pub fn read(packet: &XmpMeta) -> Option<Self> {
        let field = |name| Some(packet.property(NAMESPACE, name)?.value);
        Some(Self {
            fingerprint: field(FINGERPRINT)?,
            written_date: field(WRITTEN_DATE),
            former_dates: packet.property_array(NAMESPACE, FORMER_DATES).map(|date| date.value).collect(),
            found_date: field(FOUND_DATE),
        })
    }

    pub fn own_dates(&self) -> impl Iterator<Item = &String> {
        self.former_dates.iter().chain(&self.written_date)
    }

    pub fn wrote(&self, date: &str) -> bool {
        self.own_dates().any(|own| same_date(own, date))
    }

    pub fn found(&self, date: &str) -> bool {
        self.found_date.as_deref().is_some_and(|found| same_date(found, date))
    }
}

/// Compares to the second. Managers respell dates when they rewrite a sidecar.
pub fn same_date(one: &str, other: &str) -> bool {
    let digits = |date: &str| date.bytes().filter(u8::is_ascii_digit).take(14).collect::<Vec<_>>();
    let (one_digits, other_digits) = (digits(one), digits(other));
    if one_digits.is_empty() { one == other } else { one_digits == other_digits }
}

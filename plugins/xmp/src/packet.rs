//! Small helpers on XMP packets.

use photodate_sidecar::marks::{NAMESPACE, PREFIX};
use xmp_toolkit::{IterOptions, ToStringOptions, XmpMeta, XmpResult, XmpValue};

/// The properties in our namespace.
pub trait Own {
    fn own(&self, name: &str) -> Option<String>;
    fn own_list(&self, name: &str) -> Vec<String>;
    fn set_own(&mut self, name: &str, value: &str) -> XmpResult<()>;
    fn add_own(&mut self, list: &str, value: &str) -> XmpResult<()>;
}

impl Own for XmpMeta {
    fn own(&self, name: &str) -> Option<String> {
        Some(self.property(NAMESPACE, name)?.value)
    }

    fn own_list(&self, name: &str) -> Vec<String> {
        list(self, NAMESPACE, name)
    }

    fn set_own(&mut self, name: &str, value: &str) -> XmpResult<()> {
        XmpMeta::register_namespace(NAMESPACE, PREFIX)?;
        self.set_property(NAMESPACE, name, &value.into())
    }

    fn add_own(&mut self, list: &str, value: &str) -> XmpResult<()> {
        XmpMeta::register_namespace(NAMESPACE, PREFIX)?;
        self.append_array_item(NAMESPACE, &XmpValue::from(list).set_is_array(true), &value.into())
    }
}

pub fn list(packet: &XmpMeta, namespace: &str, name: &str) -> Vec<String> {
    packet.property_array(namespace, name).map(|item| item.value).collect()
}

pub fn is_empty(packet: &XmpMeta) -> bool {
    packet.iter(IterOptions::default()).all(|node| node.name.is_empty())
}

/// Properties come out as elements, which PhotoPrism needs.
pub fn text(packet: &XmpMeta) -> XmpResult<String> {
    packet.to_string_with_options(
        ToStringOptions::default().omit_packet_wrapper().set_indent_string(" ".into()),
    )
}

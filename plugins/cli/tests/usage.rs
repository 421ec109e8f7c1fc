//! The client by itself. With a daemon, it is tested in the root package.

use std::process::Command;

#[test]
fn a_bad_address_is_bad_usage() {
    let output = Command::new(env!("CARGO_BIN_EXE_photodate"))
        .args(["--connect", "/run/x.sock", "status"])
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("expected unix:PATH or HOST:PORT"));
}

use crate::photo::PhotoError;

/// Why a file got no result.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Photo(#[from] PhotoError),
    #[error("cannot tell whether it has a date: {0}")]
    UnreadableMetadata(String),
    /// A fault of the model or the store, not of the file.
    #[error("{0:#}")]
    Internal(#[from] anyhow::Error),
}

impl Failure {
    /// Whether the same file might succeed later.
    pub fn may_pass(&self) -> bool {
        matches!(self, Self::Photo(PhotoError::Io(_)) | Self::Internal(_))
    }
}

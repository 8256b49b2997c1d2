//! The market over HTTP.

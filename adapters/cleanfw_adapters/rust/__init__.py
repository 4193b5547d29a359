"""Rust: Cargo's build output and its home."""

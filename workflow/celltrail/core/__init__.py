"""The types that every room shares, and their parameters."""

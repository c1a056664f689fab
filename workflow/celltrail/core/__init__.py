"""The types that every room shares, and their parameters. Needs only numpy."""

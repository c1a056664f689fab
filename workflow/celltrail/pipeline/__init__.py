"""One movie from pixels to lineage."""

"""One module for each format that a lineage is written in."""

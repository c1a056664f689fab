"""What is measured on a lineage."""

"""The seven stages. Each takes frames and yields frames, and none imports another."""

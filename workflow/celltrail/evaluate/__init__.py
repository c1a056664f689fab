"""How good a result is: scores against truth, tuning, and the verdict without truth."""

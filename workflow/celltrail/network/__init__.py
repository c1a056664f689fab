"""The recurrent network, its loss and its optimiser. Needs only torch and numpy."""

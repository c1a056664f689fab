"""From what the user wrote to what each job needs."""

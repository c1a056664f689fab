"""Files: the readers of movies and sheets, and the stores in work/."""

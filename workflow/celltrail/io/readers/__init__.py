"""Users' movies and label images, in whatever container."""

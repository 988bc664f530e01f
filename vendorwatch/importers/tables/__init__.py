"""Finding the table in a user's file, whatever the file's format."""

"""The passes that Dagster and the commands run, and what is due in them."""

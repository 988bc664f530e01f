"""One HTTP exchange on a new connection, timed by stage and bound by one deadline."""

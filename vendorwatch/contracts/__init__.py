"""A contract as a whole: restated, reviewed, and replayed under other terms."""

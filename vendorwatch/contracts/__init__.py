"""A contract as a whole: restated, reviewed, replayed, and its record of breaches."""

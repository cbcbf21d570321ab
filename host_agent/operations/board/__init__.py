"""What a team works on: notes, artifacts, reviews, routines, watches and devices."""

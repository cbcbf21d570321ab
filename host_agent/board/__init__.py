"""The things that a team works on: notes and their board, artifacts, reviews, routines, watches, devices."""

"""`longwire demo`: a relay, two hosts and scripted agents, driven by the ordinary commands."""

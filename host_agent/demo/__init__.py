"""`longwire demo`: a relay, hosts and scripted agents, driven by the ordinary commands."""

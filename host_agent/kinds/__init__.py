"""A folder for each kind of agent: its data in `kind.toml`, and its code behind `adapter.py` if it has any.

The rest of the host gets the data from `catalog.py`, and the code from `adapters.py`.
"""

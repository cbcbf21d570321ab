"""A folder for each feature. `catalog` lists their operations, and `daemon/features.py` wires them up."""

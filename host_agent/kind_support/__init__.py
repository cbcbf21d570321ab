"""What all kinds share: the record of a kind's data, reading a screen by it, and the parts of an adapter.

Nothing here imports a kind's folder. `adapter.py` lists what such a folder may provide.
"""

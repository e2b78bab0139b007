from .vela import script

script()

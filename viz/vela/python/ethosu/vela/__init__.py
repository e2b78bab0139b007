"""Not Arm's Vela: a stand-in whose `vela.main` runs npusim. The version is of the Vela whose options npusim takes."""

__version__ = "5.2.0+npusim"

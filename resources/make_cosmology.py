"""Build annzplus/templates/cosmology.npz, so that no job has to import astropy.cosmology.

    python resources/make_cosmology.py

The universe is flat, with H0 = 70 km/s/Mpc and a matter density of 0.3.
"""

from pathlib import Path

import numpy as np
from astropy.cosmology import FlatLambdaCDM

from annzplus.templates.models import REDSHIFTS

OUTPUT = Path(__file__).parents[1] / "annzplus" / "templates" / "cosmology.npz"


def main():
    universe, z = FlatLambdaCDM(H0=70, Om0=0.3), REDSHIFTS
    np.savez_compressed(
        OUTPUT,
        redshifts=z,
        universe_age=universe.age(z).to_value("Gyr"),
        distance=universe.comoving_distance(z).to_value("Mpc"),
        volume=universe.differential_comoving_volume(z).to_value("Mpc3/sr") * (1 + z),
    )


if __name__ == "__main__":
    main()

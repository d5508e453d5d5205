# Both papers' studies, in small, on the example catalogue: a few minutes on two cores.
# The galaxies are real. Every column or file with "sim" in its name is simulated, because the
# example has no positions, sizes, spectral types or outside redshifts (see resources/simulate.py).
output: results

samples:
  sdss:
    path: resources/sdss.fits
    id: id
    redshift: z_spec
    bands:
      u: [mag_u, err_u]
      g: [mag_g, err_g]
      r: [mag_r, err_r]
      i: [mag_i, err_i]
      z: [mag_z, err_z]
    join: {path: resources/simulated_columns.parquet, id: id}
    position: [sim_ra, sim_dec]
    cuts:
      - 0.005 < z_spec < 1
      - mag_r < 17.77

models:
  annz: {recipe: annz}
  mixture: {recipe: mixture}

baseline: annz

# Mahmud Pathi et al. (2025): activations against depth and width, four seeds each.
sweeps:
  study:
    recipe: annz+
    activation: [sigmoid, tanh, softplus, relu, leaky_relu, silu, mish]
    hidden: [[10], [10, 10], [10, 10, 10, 10, 10, 10], [20, 20], [30, 30]]

# Other people's redshifts, from a column and from a catalogue matched within an arcsecond.
external:
  simulated-column: {column: sim_photoz}
  simulated-survey:
    column: sim_z
    join: {path: resources/simulated_survey.parquet, position: [ra, dec], radius: 1}

# Collister & Lahav (2004): the older fits, and the same model with one thing changed.
classical: [polynomial, kd_tree]
experiments:
  sdss:
    models: [annz]
    inputs: [sim_radius]
    outputs: [sim_type]
    rows: [200, 600, 2000]
    bright: mag_r < 17.3

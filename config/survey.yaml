# A survey: train once, then give redshifts, densities and n(z) to a whole catalogue.
# The example catalogue stands in for the survey here, so the galaxies that trained the model are
# among its rows. Judge the accuracy by the report, which uses the test split alone.
output: results-survey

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
    cuts:
      - 0.005 < z_spec < 1
      - mag_r < 17.77

models:
  mixture: {recipe: mixture}

catalogues:
  sdss:
    path: resources/sdss.fits       # a file, a glob such as survey/*.fits, or a list
    sample: sdss                    # columns as in the sample, unless restated here
    model: mixture                  # or, in place of these two, committee: FILE.npz
    keep: [mag_r]                   # columns to carry into the parts
    pdf: {zmax: 0.6, points: 301}   # densities on a grid, in qp's format
    bins: [0, 0.07, 0.11, 0.15, 0.3]  # tomographic bins of z_phot, and their n(z)
    shard_rows: 5000                # only to show two shards; leave it out for a real survey

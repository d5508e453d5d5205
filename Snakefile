# annzplus: from catalogues to photometric redshifts and a report.

import os

# Whether this is the workflow that was started, and not a module of the user's.
MAIN = os.path.realpath(workflow.snakefile) == os.path.realpath(workflow.main_snakefile)


include: "workflow/rules/common.smk"
include: "workflow/rules/samples.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/catalogues.smk"
include: "workflow/rules/shift.smk"
include: "workflow/rules/nz.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/output.smk"
include: "workflow/rules/clusters.smk"


rule all:
    default_target: True
    input:
        [f"{OUT}/report.html", f"{OUT}/metrics.csv"] if CONFIG.samples else [],
        MANIFESTS,
        NZ_FILES,
        CATALOGUE_REPORTS,
        TIDIED,
        RECORD,

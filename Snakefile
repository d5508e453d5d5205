# annzplus: from catalogues to photometric redshifts and a report.


include: "workflow/rules/common.smk"
include: "workflow/rules/samples.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/catalogues.smk"
include: "workflow/rules/shift.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/clusters.smk"


rule all:
    default_target: True
    input:
        [f"{OUT}/report.html"] if CONFIG.samples else [],
        SURVEY_TARGETS,
        RECORD,

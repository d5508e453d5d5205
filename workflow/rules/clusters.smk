from annzplus.pipeline.surveys import light_rules

# Under a cluster's profile these run where Snakemake does: a queue would take longer than they do.
# A workflow that uses this one as a module may have renamed them, and chooses for itself.
if workflow.is_main_process and workflow.modifier.is_main_snakefile():
    workflow.localrules(*light_rules(CONFIG))

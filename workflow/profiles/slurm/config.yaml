# Jobs go to Slurm through Snakemake's own plugin, which the extra `slurm` installs.
# Each rule asks for memory and time by the size of its input, and for twice as much on a retry.
executor: slurm
jobs: 200                 # the most jobs in the queue at once
local-cores: 2            # for the light rules, which stay on the submitting machine
retries: 2                # after a cancellation, a failed node, or too little time or memory
latency-wait: 60          # seconds for a shared file system to show a finished job's files

# A member trains in seconds, so four share a job and run side by side.
groups:
  train: members
group-components:
  members: 4

# As in the default profile, which Snakemake does not always find by itself.
scheduler: greedy
scheduler-subsample: 64
rerun-incomplete: true
nolock: true
keep-going: true
force-use-threads: true

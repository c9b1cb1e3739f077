"""What Snakemake runs: one module a rule, and the machinery they share."""

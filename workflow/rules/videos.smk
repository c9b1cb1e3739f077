# Each stage has two rules: STAGE_shard does the work, and STAGE is the name to ask for.
from vidrel.stages.demo import DEMO
from vidrel.stages.plan import shard_output


rule demo_video:
    output:
        DEMO.path,
    log:
        "logs/demo.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        job("{log} demo {output}")


rule hash_shard:
    input:
        controller.shard_inputs,
    output:
        shard_output("{stage}", "{shard}"),
    wildcard_constraints:
        stage="hash",
    params:
        stamp=controller.shard_stamp,
    log:
        "logs/{stage}/{shard}.log",
    conda:
        ENVIRONMENT
    shell:
        job("{log} {wildcards.stage} {wildcards.shard}")


rule hash:
    """Fingerprint each video's content."""
    input:
        controller.outputs("hash"),


use rule hash_shard as sample_shard with:
    wildcard_constraints:
        stage="sample",


rule sample:
    """Frame times, shot cuts, camera motion, and the frames to look at."""
    input:
        controller.outputs("sample"),

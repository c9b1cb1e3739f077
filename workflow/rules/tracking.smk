use rule hash_shard as detect_shard with:
    wildcard_constraints:
        stage="detect",
    threads: lambda wildcards: workflow.cores


rule detect:
    """Boxes, classes and appearance."""
    input:
        controller.outputs("detect"),


use rule hash_shard as track_shard with:
    wildcard_constraints:
        stage="track",


rule track:
    """Tracks, from the detections or from an imported file."""
    input:
        controller.outputs("track"),


use rule hash_shard as label_shard with:
    wildcard_constraints:
        stage="label",


rule label:
    """One label for each track."""
    input:
        controller.outputs("label"),

use rule hash_shard as relate_shard with:
    wildcard_constraints:
        stage="relate",


rule relate:
    """Relations between tracks."""
    input:
        controller.outputs("relate"),

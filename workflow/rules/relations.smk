use rule hash_shard as relate_shard with:
    wildcard_constraints:
        step="relate(@.+)?",


rule relate:
    """Relations between tracks."""
    input:
        controller.outputs("relate"),

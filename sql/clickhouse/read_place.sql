-- This server's place in a cluster, or no row if the cluster is unknown. Old versions say only which
-- shard is local, so a replica is named after its host and its folder.
SELECT
    toString(max(replica_num)) AS replicas, toString(uniqExactIf(shard_num, is_local)) AS own,
    toString(maxIf(shard_num, is_local)) AS shard,
    concat(hostName(), '_', (
        SELECT hex(cityHash64(any(metadata_path))) FROM system.databases WHERE name = 'system'
    )) AS replica
FROM system.clusters
WHERE cluster = '{cluster}'
GROUP BY cluster
FORMAT JSONEachRow

-- The inputs of the graph in the record :event, or with :aspect 'graph' its lines.
SELECT trim(replace(i.value, '"', '')) AS text
FROM (
    SELECT without_addresses(regexp_replace(e.payload, n.pattern, '')) AS code
    FROM events AS e, d_torch_graph_noise AS n
    WHERE e.id = :event AND n.id = 1
    LIMIT -1 OFFSET 0
)
CROSS JOIN json_each(iif(
    :aspect = 'graph', regexp_all(code, '\S.*'),
    regexp_all(regexp_extract(code, '(?m)^ *def forward\((.*)'), '(?<= )\w+(?: ?: (?:"[^"]*"|[\w.]+))?')
)) AS i;

-- Runs to choose from: the newest, and :one and :other however old they are.
SELECT id, name, started_us FROM runs WHERE id IN (:one, :other)
UNION
SELECT * FROM (SELECT id, name, started_us FROM runs ORDER BY started_us DESC, id DESC LIMIT 500)
ORDER BY started_us DESC, id DESC;

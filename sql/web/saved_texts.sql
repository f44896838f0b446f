-- What payload.sql gives for each record in the JSON array :id.
SELECT id, payload, data FROM events WHERE id IN (SELECT value FROM json_each(:id));

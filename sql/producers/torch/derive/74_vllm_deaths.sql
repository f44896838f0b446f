-- A start that vLLM's output shows dying lasted until its traceback.

UPDATE d_compiles AS c
SET duration_us = max(0, e.time_us - c.start_us)
FROM torch_events AS e
CROSS JOIN d_compiles AS failed ON failed.changed_id = e.id AND failed.event_id = e.id
WHERE e.kind = 'exception' AND c.id = failed.id AND c.trust = 2 AND c.entry IS NOT NULL;

-- A start that vLLM's output shows dying lasted until its traceback.

UPDATE d_compiles AS c
SET duration_us = max(0, (SELECT time_us FROM torch_events WHERE id = c.event_id) - c.start_us)
WHERE changed_id IN (SELECT id FROM torch_events WHERE kind = 'exception')
    AND event_id = changed_id AND trust = 2 AND entry IS NOT NULL;

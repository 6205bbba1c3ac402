-- The columns are put before this. A run is listed under each of its days, and the runs of a block are stored together.
-- name: from_runs_of_days
FROM (SELECT block, bit_or(members) AS members FROM day_runs WHERE day BETWEEN ?1 AND ?2 GROUP BY block) m
CROSS JOIN runs r
WHERE r.id BETWEEN m.block << 5 AND (m.block << 5) + 31 AND (m.members >> (r.id & 31)) & 1
    AND (?3 = 0 OR r.gpus IS NOT 0)
    AND r.quality IS NOT NULL
    AND (?4 IS NULL OR (r.held_from < ?5 AND r.held_from + max(r.held_span, 1) > ?4))

-- name: has_meters
SELECT 1 FROM run_statuses WHERE energy_status IN ('measured', 'doubtful') LIMIT 1

-- from_runs_of_days follows the next two. ?3 and ?4 are the start and the end of the time.
-- name: reach
SELECT min(r.held_from), max(r.held_until)

-- name: occupants
SELECT iif(EXISTS (SELECT 1 FROM cluster_moves), coalesce((SELECT home FROM amended_runs WHERE run = r.id), r.cluster), r.cluster),
    r.node_list, r.held_from, r.held_until, r.cpus, r.id, iif(r.energy_joules IS NULL, NULL, r.metered_joules),
    iif(r.energy_joules IS NULL, NULL, r.energy_of_others), r.energy_joules, r.gpus, r.statuses, r.account, r.user, r.grp, r.part,
    r.qos, r.wckey, r.state, r.gpu_mix, r.cluster, r.held_span > r.seconds + 60

-- name: metered_then
AND r.energy_joules IS NOT NULL AND r.held_from < ?4 AND r.held_until > ?3

-- A run that was forgotten keeps its part, so that nobody else is billed for it.
-- name: held_then
AND r.held_from < ?4 AND r.held_until > ?3
UNION ALL
SELECT (SELECT id FROM names WHERE name = renamed((SELECT name FROM names WHERE id = f.cluster))),
    node_list, held_from, held_until, cpus, NULL, metered_joules, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
    NULL, NULL, false
FROM forgotten_jobs f
WHERE held_from < ?4 AND held_until > ?3 AND NOT EXISTS (
    SELECT 1 FROM runs WHERE job_id = f.job_id AND coalesce(submit_time, start_time, end_time, 0) = f.anchor)

-- name: keep_part
INSERT OR REPLACE INTO forgotten_jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?)

-- name: set_part
UPDATE runs SET energy_part = ?, energy_joules = ? WHERE id = ?

-- Nothing says who was on a node with a run without times. ?1 stands for an unknown part, and ?2 is
-- ENERGY_PART_BASE.
-- name: judge_undated
UPDATE runs SET energy_part = iif(energy_part = ?2, ?2 - ?1, ?2)
WHERE id IN (
    SELECT id FROM (
        SELECT id, energy_joules, energy_of_others, EXISTS (
            SELECT 1 FROM runs o WHERE o.id <> r.id AND o.cluster IS r.cluster AND o.statuses IS NOT NULL) AS has_company
        FROM runs_by_day r WHERE day = -1 AND energy_joules IS NOT NULL AND held_from IS NULL)
    WHERE has_company <> (energy_of_others = ?1))
RETURNING id

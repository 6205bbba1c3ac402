-- name: unstarted_extent
SELECT min(coalesce(submit_time, end_time)), max(coalesce(end_time, (SELECT seen FROM runs WHERE id = r.id), submit_time))
FROM unstarted_runs r WHERE waits_until >= 0

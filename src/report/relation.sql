-- name: unstarted_extent
SELECT min(coalesce(submit_time, end_time)), max(coalesce(end_time, (SELECT seen FROM runs WHERE id = r.id), submit_time))
FROM runs r WHERE quality IS NULL AND +standing < 2 AND coalesce(end_time, 1099511627776) >= 0

-- name: unstarted_columns
r.submit_time, iif(r.is_finished, coalesce(r.end_time, r.submit_time), NULL), r.seen, iif(r.is_array_remainder, r.id, NULL)

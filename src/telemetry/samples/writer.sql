-- name: device
SELECT id FROM gpu_devices
WHERE uuid = ? AND host = ? AND cluster = ? AND position = ? AND slice = ? AND minor = ? AND model = ?

-- name: add_device
INSERT INTO gpu_devices VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)

-- name: samples
SELECT samples FROM gpu_samples WHERE day = ? AND device = ? AND gauge = ? AND job = ?

-- name: put_samples
INSERT OR REPLACE INTO gpu_samples VALUES (?, ?, ?, ?, ?)

-- name: move_device
UPDATE OR IGNORE gpu_devices SET host = ? WHERE host = ? AND uuid = ? AND cluster = ? AND position = ?

-- name: last_node
SELECT node FROM moved_gpus WHERE host = ? AND uuid = ? AND cluster = ? AND position = ?

-- name: set_last_node
INSERT OR REPLACE INTO moved_gpus VALUES (?, ?, ?, ?, ?)

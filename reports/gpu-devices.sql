-- title: GPU devices
-- about: What each GPU did, from telemetry; --by model, node or uuid groups them otherwise.
-- by: gpu,model
-- keys: node? gpu? device? uuid? model?
-- sort: busy_hours
-- table: busy_hours allocated_hours mean_util_pct energy_kwh? unattributed_hours sm_active_pct? observed_hours gpus
-- bars: mean_util_pct
-- column: node | text | Node | Its name, without the domain.
-- column: gpu | text | GPU | The node and the exporter's index, which is not Slurm's; for a MIG slice also its instance.
-- column: device | text | GPU | Another name for gpu.
-- column: uuid | text | UUID | Or the serial number. The slices of a GPU share it.
-- column: model | text | Model | As the exporter names it.
-- column: gpus | count | GPUs | How many GPUs and slices have a utilization.
-- column: observed_hours | hours | Observed | The time that samples of utilization stand for.
-- column: allocated_hours | hours | Allocated | The time held by runs to which the GPU is attributed, on days with
--   samples. Unavailable if there is none but some is unattributed.
-- column: unattributed_hours | hours | Unattributed | The observed time outside that in which the GPU worked, had a
--   job's label, or was on the node of a run whose GPUs are unknown.
-- column: busy_hours | hours | Busy | The observed time x utilization, whoever held the GPU.
-- column: mean_util_pct | percent | Mean util | 100 x busy_hours / observed_hours.
-- column: sm_active_pct | percent | SM active | The mean share of its multiprocessors that had work.
-- column: peak_memory_gib | amount | Peak GiB | The most memory in use on one GPU.
-- column: mean_watts | amount | Watts | The mean power of one GPU.
-- column: energy_kwh | amount | kWh | Power x time. That of a sliced GPU is on the whole GPU's row.
SELECT grp, iif(:total, NULL, node) AS node, gpu, device, uuid, model, gpus,
    nullif(observed_ms, 0) / 3.6e6 AS observed_hours,
    iif(allocated_ms OR (observed_ms AND NOT unattributed_ms), allocated_ms, NULL) / 3.6e6 AS allocated_hours,
    iif(observed_ms, unattributed_ms, NULL) / 3.6e6 AS unattributed_hours,
    iif(observed_ms, busy_ms, NULL) / 3.6e6 AS busy_hours,
    100.0 * busy_ms / observed_ms AS mean_util_pct,
    100.0 * sm_active_ms / sm_observed_ms AS sm_active_pct,
    peak_memory_mib / 1024.0 AS peak_memory_gib,
    1.0 * millijoules / power_observed_ms AS mean_watts,
    iif(power_observed_ms, millijoules, NULL) / 3.6e9 AS energy_kwh
FROM gpu_usage;

SELECT 'No GPU telemetry has been imported. ''import'' reads Prometheus'' replies for DCGM and AMD, and nvidia-smi logs.'
FROM imported WHERE NOT has_gpu_samples;

SELECT 'There are too few samples of utilization for a mean: it takes two of a GPU in a day.'
FROM gpu_usage WHERE NOT observed_ms;

SELECT printf('%,.1f observed hours cannot be told to belong to a run, and count as unattributed. ',
              unattributed_ms / 3600000.0)
    || 'Import those jobs with their NodeList, and job labels or the prolog''s device log.'
FROM gpu_usage WHERE unattributed_ms > 0;

SELECT 'A MIG slice counts as a GPU here, and its utilization is the engine-active ratio.'
FROM gpu_usage WHERE slices;

#!/usr/bin/env bash
# The history has a partition whose GPUs Slurm cannot measure, and doctor exits with 3 when it finds a problem.
show doctor || [ $? = 3 ]

#!/usr/bin/env bash
show invoice --period last-month --by cost-center
show report budgets

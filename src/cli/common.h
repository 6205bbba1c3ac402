/* What most commands need: the database, and the options that several of them share. */
#pragma once

#include "cli/database.h"
#include "cli/output_options.h"
#include "cli/reading_options.h"
#include "cli/selection_options.h"

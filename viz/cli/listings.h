// What an option such as --help or --platform list asks for in place of a command's work.
#pragma once

#include "viz/cli/commands.h"

// NULL if the command should run.
Action *listing_asked_for(const Arguments *arguments);

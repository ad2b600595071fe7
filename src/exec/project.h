#pragma once

#include "exec/stages.h"

#pragma once

#include "expr/common_type.h"

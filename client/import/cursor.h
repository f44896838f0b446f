#include "common/cursor.h"

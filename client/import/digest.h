#include "client/link/digest.h"

#include "client/link/bundle.h"

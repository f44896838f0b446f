/*
 * modules.c: the list of what derive steps may call.
 * A slice may be rolled back, or derived by another process, so a module keeps nothing between
 * statements but in tables.
 */
#include "daemon/derive/modules.h"

#include "daemon/base/functions/fields.h"
#include "daemon/derive/keys.h"
#include "daemon/derive/pair.h"

void modules_register(struct db *db)
{
    db_check(db, fields_register(db->handle));
    db_check(db, keys_register(db));
    db_check(db, pair_register(db));
}

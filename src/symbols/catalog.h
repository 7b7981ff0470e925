/* The ELF files below some folders, by build id. Names of files mean nothing here. */
#ifndef SM_SYMBOLS_CATALOG_H
#define SM_SYMBOLS_CATALOG_H

#include "base/pool.h"
#include "symbols/elf_file.h"

typedef struct sm_catalog_entry {
    uint32_t build_id, path; /* rows of `texts` */
} sm_catalog_entry;

/* A zeroed catalog is empty. Once it is filled, threads can share it. */
typedef struct sm_catalog {
    sm_pool texts;
    SM_VEC(sm_catalog_entry) entries;
} sm_catalog;

/* Adds one file, or all below a folder, hidden ones too. What cannot be read below it is passed over. */
sm_status sm_catalog_add(sm_catalog *catalog, const char *path, sm_error *error);
void sm_catalog_fini(sm_catalog *catalog);

/* Adds the paths of the files that have this id. `catalog` may be NULL. */
sm_status sm_catalog_find(const sm_catalog *catalog, const sm_build_id *id, sm_pool *paths);

#endif

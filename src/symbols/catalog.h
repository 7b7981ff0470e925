/* The ELF files below some folders, by build id. Names of files mean nothing here. */
#ifndef SM_SYMBOLS_CATALOG_H
#define SM_SYMBOLS_CATALOG_H

#include <libelf.h>

#include "base/buffer.h"
#include "base/pool.h"

typedef struct sm_catalog_entry {
    uint32_t build_id, path; /* rows of `texts` */
} sm_catalog_entry;

/* A zeroed catalog is empty. */
typedef struct sm_catalog {
    sm_pool texts;
    SM_VEC(sm_catalog_entry) entries;
    sm_buffer key;
} sm_catalog;

/* Adds one file, or all below a folder, hidden ones too. What cannot be read below it is passed over. */
sm_status sm_catalog_add(sm_catalog *catalog, const char *path, sm_error *error);
void sm_catalog_fini(sm_catalog *catalog);

/* The entries that have this row as their `build_id` are the files of that id. 0 for an empty id. */
sm_status sm_catalog_id_of_hex(sm_catalog *catalog, sm_slice hex, uint32_t *row);
sm_status sm_catalog_id_of_bytes(sm_catalog *catalog, const void *bytes, size_t size, uint32_t *row);

typedef struct sm_elf_file {
    int descriptor;
    Elf *elf;
} sm_elf_file;

/* False, with nothing to close, unless it is a readable ELF file. */
bool sm_elf_file_open(sm_elf_file *file, const char *path);
void sm_elf_file_close(sm_elf_file *file);

#endif

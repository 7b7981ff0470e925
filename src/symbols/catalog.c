/* Finding ELF files and reading their build ids. */
#include "symbols/catalog.h"

#include <errno.h>
#include <fts.h>
#include <unistd.h>

static sm_status add_file(sm_catalog *catalog, const char *path)
{
    Elf *elf = sm_elf_open(path);
    sm_build_id id = elf ? sm_build_id_of_elf(elf) : (sm_build_id){""};
    elf_end(elf);
    if (!id.hex[0])
        return SM_OK;
    sm_catalog_entry entry;
    SM_TRY(sm_pool_intern(&catalog->texts, sm_build_id_key(&id), &entry.build_id));
    SM_TRY(sm_pool_intern(&catalog->texts, sm_slice_of(path), &entry.path));
    return SM_VEC_PUSH(&catalog->entries, entry);
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

sm_status sm_catalog_add(sm_catalog *catalog, const char *path, sm_error *error)
{
    if (access(path, R_OK) != 0)
        return sm_fail(error, SM_ERR_IO, "cannot read %s: %s", path, strerror(errno));
    FTS *walk = fts_open((char *const[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_entries);
    if (!walk)
        return SM_ERR_MEMORY;
    sm_status status = SM_OK;
    for (const FTSENT *entry; !status && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_F)
            status = add_file(catalog, entry->fts_path);
    }
    fts_close(walk);
    return status;
}

void sm_catalog_fini(sm_catalog *catalog)
{
    sm_pool_fini(&catalog->texts);
    SM_VEC_FINI(&catalog->entries);
}

sm_status sm_catalog_find(const sm_catalog *catalog, const sm_build_id *id, sm_pool *paths)
{
    uint32_t row = catalog ? sm_pool_find(&catalog->texts, sm_build_id_key(id)) : SM_POOL_MISSING;
    for (size_t i = 0; row != SM_POOL_MISSING && i < catalog->entries.count; i++) {
        if (catalog->entries.at[i].build_id == row)
            SM_TRY(sm_pool_intern(paths, catalog->texts.at[catalog->entries.at[i].path], &(uint32_t){0}));
    }
    return SM_OK;
}
